// Windows wheels from Linux: conda-forge's MinGW-w64, which links the UCRT as CPython does. The
// compiler is GCC, or Clang with GCC's headers, C++ library and binary tools.
#pragma once

#include "toolchain/conda_compilers.hpp"

namespace felloe::toolchain {

class Mingw : public CondaCompilers {
 public:
  Strings conda_specifications(const Settings& settings) const override;
  void describe_target_python(const Request& request, Variables& variables) const override;
  void adapt_requirements(const Request& request, const tools::Venv& venv) const override;
  Strings target_install_arguments() const override;

 private:
  Wrappers install_compilers(const Request& request, Installation& installation,
                             Variables& variables) override;
  std::string cross_cmake_lines(const Request& request,
                                const Installation& installation) const override;
};

// The CPU level, the string ABI, hardening and debug information.
Flags mingw_flags(const recipe::CodeOptions& code, recipe::CompilerFamily family);

}  // namespace felloe::toolchain
