// The Linux systems that conda-forge has no compiler for: musl, and glibc on the rarer processors.
// Clang compiles against libraries that zig makes; see elf_sysroot.hpp.
#pragma once

#include "toolchain/conda_compilers.hpp"

namespace felloe::toolchain {

class ZigLinux : public CondaCompilers {
 public:
  Strings conda_specifications(const Settings& settings) const override;
  bool targets_oldest_libc() const override { return true; }
  void describe_target_python(const Request& request, Variables& variables) const override;
  void adapt_requirements(const Request& request, const tools::Venv& venv) const override;
  std::optional<Strings> python_exports(const Request& request) const override;

 private:
  Wrappers install_compilers(const Request& request, Installation& installation,
                             Variables& variables) override;
  std::string cross_cmake_lines(const Request& request,
                                const Installation& installation) const override;
};

}  // namespace felloe::toolchain
