// The default environment: conda-forge's compiler on an old glibc, with nothing of the host's.
// The toolchain, each Python, the build tools and the recipe's packages have a prefix each.
#pragma once

#include "environment/environment.hpp"

namespace felloe::environment {

void open_conda(const Request& request, Toolchain& toolchain, Variables& variables);

// The interpreter of the build's version for `architecture`.
fs::path conda_python(tools::Provisioner& provisioner, const recipe::Build& build,
                      const std::string& architecture);

// Makes a native Python describe the target's to build backends.
void add_cross_python(Environment& environment);

// A program that felloe itself runs: a host's own where that works, else conda-forge's.
std::optional<fs::path> find_utility(const Request& request, const Variables& variables,
                                     const std::string& name);

// qemu for programs of `architecture`.
fs::path find_emulator(tools::Provisioner& provisioner, const std::string& architecture);

fs::path sysroot_in(const fs::path& prefix, const std::string& architecture);

// The packages that the environment of a build installs, as specifications.
Strings conda_specifications(const recipe::Build& build);

}  // namespace felloe::environment
