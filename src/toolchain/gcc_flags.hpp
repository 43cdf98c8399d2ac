// The code options as flags of GCC and Clang.
#pragma once

#include "toolchain/toolchain.hpp"
#include "toolchain/wrappers.hpp"

namespace felloe::toolchain {

enum class Language { c, cxx, fortran };

// For ELF: the CPU level, the string ABI, hardening and debug information.
Flags elf_flags(const recipe::CodeOptions& code, Arch arch, Language language);
// For ELF: makes the compiler and the linker search the installation's folders.
void add_elf_folders(const Installation& installation, Language language, Flags& flags);
// For ELF: keeps a shared library from changing the floating-point mode of the process that loads
// it, and from exporting a static libstdc++.
void add_neighbour_flags(tools::Provisioner& provisioner, Flags& flags);

// The parts that are the same for every format.
Strings cpu_flags(const recipe::CodeOptions& code);
Strings string_abi_flags(const recipe::CodeOptions& code);
Strings fortify_flags(const recipe::CodeOptions& code);
Strings debug_flags(const recipe::CodeOptions& code);
// For a compile whose caller names no level.
Strings optimisation_flags(const recipe::CodeOptions& code);
// Keeps the path of this machine's cache out of binaries.
std::string cache_map_flag();

}  // namespace felloe::toolchain
