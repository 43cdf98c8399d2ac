// The code options as CMake, Meson, make and the build backends expect them.
#pragma once

#include "toolchain/request.hpp"

namespace felloe::toolchain {

// The variables that hold for every compiler.
void add_code_variables(const recipe::CodeOptions& code, Variables& variables);

// MAKEFLAGS, and CFLAGS and CXXFLAGS unless the backend has its own. For GCC and Clang.
void add_make_variables(const Request& request, Variables& variables);

// Lets CMake and pkg-config find an installed prefix.
void add_prefix(Variables& variables, const fs::path& prefix);

// Lines of a CMake toolchain file. A project can override a cached value.
std::string cmake_set(std::string_view name, const Strings& values);
std::string cmake_set_cached(std::string_view name, const Strings& values);
// Those that hold for every compiler.
std::string common_cmake_lines(const recipe::CodeOptions& code);
// Keeps projects from running `strip`, as pybind11 does on each module, where symbols are wanted.
std::string cmake_keep_symbols(const recipe::CodeOptions& code);

struct BackendFolders {
  fs::path build;
  bool is_kept = false;       // the other Pythons build there too
  fs::path meson_cross_file;  // empty for a native build
};

// Config settings that carry the code options to a backend.
recipe::Options backend_settings(const Request& request, const std::string& backend,
                                 const BackendFolders& folders);

}  // namespace felloe::toolchain
