// The conda-forge packages that toolchains, environments and runners share.
//
// Lock files hold the text of each request, so its specs and their order must not change.
#pragma once

#include "toolchain/request.hpp"
#include "tools/provisioner.hpp"

namespace felloe::toolchain {

// "linux-64"
std::string linux_subdir(Arch arch);
// "x86_64-conda-linux-gnu"
std::string linux_triple(Arch arch);
fs::path sysroot_in(const fs::path& prefix, Arch arch);

// The glibc that a build's Linux packages must run on. conda-forge has none older than 2.17, and a
// target that promises no glibc gets 2.28.
Series conda_glibc(const Target& target);

// "python=3.13.*=*_cp313t"
std::string python_specification(const Interpreter& python);
tools::CondaRequest python_request(const Interpreter& python, const Target& target, Arch arch);
// "python3.13t", "pypy3.11": the name of its program, and of its folders in `lib` and `include`.
std::string python_file_name(const Interpreter& python);
// Installs a Python for glibc on `arch`, and returns its program. It is conda-forge's, but for a
// PyPy that only uv has.
fs::path linux_python(tools::Provisioner& provisioner, const Interpreter& python,
                      const Target& target, Arch arch);

// Installs the package `name`, and returns its program of the same name.
fs::path conda_program(tools::Provisioner& provisioner, const std::string& name);

// Installs qemu for programs of `arch`, and returns it.
fs::path conda_qemu(tools::Provisioner& provisioner, Arch arch);

}  // namespace felloe::toolchain
