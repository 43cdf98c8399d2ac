// A release series of two numbers, such as Python 3.12, glibc 2.28 or CUDA 12.9.
#pragma once

#include <compare>

#include "base/json.hpp"

namespace felloe {

struct Series {
  unsigned major = 0;
  unsigned minor = 0;

  static std::optional<Series> parse(std::string_view text, std::string_view separator = ".");
  // From a version of any length, such as "11" or "10.15.4".
  static std::optional<Series> of_version(const std::string& version);
  std::string text(std::string_view separator = ".") const;
  auto operator<=>(const Series&) const = default;
};

Json to_json(const Series& series);
void from_json(const Json& json, Series& series);

}  // namespace felloe
