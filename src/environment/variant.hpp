// Turns the settings of a variant into what compilers and build systems expect.
#pragma once

#include "environment/environment.hpp"
#include "environment/wrappers.hpp"

namespace felloe::environment {

enum class Language { c, cxx, fortran };

// CPU level, string ABI, hardening, debug information, and the toolchain's folders.
Flags variant_flags(const Request& request, const Toolchain& toolchain, Language language);

WrapperSettings wrapper_settings(const Request& request, const Toolchain& toolchain);

// Build type and GPU targets as variables, and a toolchain file for CMake.
void add_variant_variables(const Request& request, const Toolchain& toolchain,
                           Variables& variables);

// Lets CMake and pkg-config find an installed prefix, and with `programs` the shell too.
void add_prefix(Variables& variables, const fs::path& prefix, bool programs);

// Config settings that carry the variant to a backend; the recipe's own go after them.
recipe::Options backend_settings(const Environment& environment, const std::string& backend,
                                 const fs::path& build_folder);

}  // namespace felloe::environment
