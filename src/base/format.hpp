// fmt's light header, and how it prints a path. Its implementation is compiled once, in format.cpp.
#pragma once

#include <fmt/core.h>

#include <string>

#include "base/path.hpp"

// Paths print as they are: no quotes, and no width or alignment.
template <>
struct fmt::formatter<felloe::fs::path> {
  static constexpr auto parse(format_parse_context& context) { return context.begin(); }
  static format_context::iterator format(const felloe::fs::path& path, format_context& context);
};
