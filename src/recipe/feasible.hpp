// Which combinations of settings can work. The facts are in data/toolchains.toml.
#pragma once

#include "recipe/choose.hpp"

namespace felloe::recipe {

// Fills in the defaults that depend on other settings, and refuses what cannot be built.
void complete_and_check(Build& build, const Settings& settings, const HostRules& host);

// For `felloe doctor`: the major versions of GCC that the conda environment has for Linux, and the
// CUDA versions that conda-forge has a compiler for. Both lists start with the oldest.
Strings offered_compilers(Arch arch, Series glibc);
Strings offered_cuda_versions();

}  // namespace felloe::recipe
