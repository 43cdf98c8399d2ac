// fmt's light header, with its implementation compiled once in format.cpp.
#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <string>

namespace felloe {
namespace fs = std::filesystem;
}

// Paths print as they are: no quotes, and no width or alignment.
template <>
struct fmt::formatter<std::filesystem::path> {
  static constexpr auto parse(format_parse_context& context) { return context.begin(); }
  static auto format(const std::filesystem::path& path, format_context& context) {
    auto out = context.out();
    for (const char c : path.string()) *out++ = c;
    return out;
  }
};
