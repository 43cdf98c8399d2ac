// The levels of x86-64, numbered 1 for "x86-64" and 2 to 4 for "x86-64-v2" to "x86-64-v4".
#pragma once

#include <string>
#include <string_view>

namespace felloe::linkage {

// Empty text is the baseline. Throws a usage error that lists the choices.
unsigned parse_cpu_level(std::string_view name);
std::string cpu_level_name(unsigned level);

}  // namespace felloe::linkage
