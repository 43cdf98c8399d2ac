// LLVM's OpenMP runtime for a target that conda-forge has no packages for, compiled from source.
#pragma once

#include "toolchain/elf_sysroot.hpp"

namespace felloe::toolchain {

// The entry of `environment.packages` that asks for it, as on the other platforms.
bool is_openmp_package(const std::string& specification);

// Returns a prefix with include/omp.h and lib/libomp.so. `build_tools` is a prefix with CMake and
// Ninja. FELLOE_OPENMP_SOURCE may name a copy of LLVM's sources, in place of the download.
fs::path make_openmp(tools::Provisioner& provisioner, const Target& target,
                     const ZigSysroot& sysroot, const fs::path& llvm, const fs::path& build_tools);

}  // namespace felloe::toolchain
