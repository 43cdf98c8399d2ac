// The languages that a project's build files enable, read without running them.
//
// Conditions are not evaluated, so a language that is enabled in any branch counts.
#pragma once

#include "base/text.hpp"

namespace felloe::recipe {

// From project() and enable_language(), as CMake spells them: "C", "CXX", "Fortran".
Strings cmake_languages(std::string_view cmake_lists);

// From project() and add_languages(), in lower case: "c", "cpp", "fortran".
Strings meson_languages(std::string_view meson_build);

}  // namespace felloe::recipe
