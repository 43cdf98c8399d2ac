// Which combinations of settings can work. The facts are in data/toolchains.txt.
#pragma once

#include "recipe/settings.hpp"

namespace felloe::recipe {

// Fills in the defaults that depend on other settings, and refuses what cannot be built.
void complete_and_check(Build& build, const Settings& settings);

// The GCC versions on offer in the conda environment, for a glibc such as "2.28".
Strings offered_compilers(const std::string& architecture, const std::string& glibc);

// The CUDA versions that conda-forge has a compiler for.
Strings offered_cuda_versions();

}  // namespace felloe::recipe
