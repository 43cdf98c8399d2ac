// conda-forge's GCC for Linux, on the oldest glibc that the target promises. It cross-compiles for
// another architecture, whose programs then run under qemu. Clang can take its place in front of
// the same headers and libraries; see conda_clang.hpp.
#pragma once

#include "toolchain/conda_compilers.hpp"
#include "toolchain/gcc_flags.hpp"

namespace felloe::toolchain {

class CondaGcc : public CondaCompilers {
 public:
  Strings conda_specifications(const Settings& settings) const override;
  bool targets_oldest_libc() const override { return true; }
  void describe_target_python(const Request& request, Variables& variables) const override;

 private:
  Wrappers install_compilers(const Request& request, Installation& installation,
                             Variables& variables) override;
  std::string cross_cmake_lines(const Request& request,
                                const Installation& installation) const override;
};

struct GccChoice {
  tools::CondaRequest request;
  bool offers_fortran = false;
};

// `locked` is the lock file's content. One that release 0.1.0 wrote may have gfortran although the
// project does not enable Fortran, and that request is then the one to make.
GccChoice choose_gcc(const Settings& settings, const tools::PinTable& locked);

// The recipe's packages, and CUDA's. They share a prefix, so that the solver makes them agree.
tools::CondaRequest linux_packages_request(const Settings& settings);

Flags conda_gcc_flags(const Settings& settings, Language language);

// In a cross build, the folder with the sysconfig data of the target's Python.
fs::path cross_python_folder(const Request& request);

}  // namespace felloe::toolchain
