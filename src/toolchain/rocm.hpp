// AMD's ROCm toolkit.
#pragma once

#include "toolchain/gpu_toolkit.hpp"

namespace felloe::toolchain {

class Rocm : public GpuToolkit {
 public:
  explicit Rocm(ToolkitSource source);

  void configure(const Request& request, const Installation& installation,
                 Variables& variables) const override;
  std::string cmake_lines(const Request& request, const Installation& installation) const override;

 private:
  fs::path wrap(const fs::path& toolkit, const Request& request, const Installation& installation,
                JobVariables& variables) const override;
};

// Targets such as gfx90a, as CMake and PyTorch read them.
Variables rocm_target_variables(const Strings& targets);

// Those of the C++ compiler's flags that hipcc gets too.
Strings hipcc_flags(const Strings& cxx_flags);

}  // namespace felloe::toolchain
