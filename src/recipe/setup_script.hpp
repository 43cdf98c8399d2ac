// What can be told of `environment.setup` without running it.
#pragma once

#include "recipe/build.hpp"

namespace felloe::recipe {

// How a script spells the Python of its build. It counts as a constant.
constexpr std::string_view python_of_build_id = "${FELLOE_BUILD_ID%%-*}";

// Whether the commands that open the environment could read the source, or lead others to it. A
// script that only exports constants cannot, and cibuildwheel's settings always give one.
bool opening_needs_source(const Environment& environment);

}  // namespace felloe::recipe
