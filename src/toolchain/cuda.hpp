// NVIDIA's CUDA toolkit.
#pragma once

#include "toolchain/gpu_toolkit.hpp"
#include "tools/provisioner.hpp"

namespace felloe::toolchain {

class Cuda : public GpuToolkit {
 public:
  explicit Cuda(ToolkitSource source);

  void configure(const Request& request, const Installation& installation,
                 Variables& variables) const override;

 private:
  fs::path wrap(const fs::path& toolkit, const Request& request, const Installation& installation,
                JobVariables& variables) const override;
};

// Targets such as sm_90 and compute_90, as CMake and PyTorch read them.
Variables cuda_target_variables(const Strings& targets);

// Adds the toolkit and cuDNN to the request for the recipe's conda packages.
void add_cuda_packages(const Settings& settings, tools::CondaRequest& request);

// Where conda-forge puts CUDA's headers and libraries.
fs::path cuda_target_folder(const fs::path& prefix, Arch arch);

}  // namespace felloe::toolchain
