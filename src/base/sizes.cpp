#include "base/sizes.hpp"

#include <cstdlib>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace felloe {

std::uint64_t parse_size(const std::string& text) {
  static const std::map<std::string, double> units{{"", 1},        {"k", 1e3},     {"m", 1e6},
                                                   {"g", 1e9},     {"t", 1e12},    {"ki", 0x1p10},
                                                   {"mi", 0x1p20}, {"gi", 0x1p30}, {"ti", 0x1p40}};
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  const auto unit = units.find(replace_all(to_lower(trim(end)), "b", ""));
  if (end == text.c_str() || unit == units.end() ||
      !(number >= 0 && number * unit->second < 1e18)) {
    throw Error(fmt::format("\"{}\" is not a size", text), "write one such as 500M or 20G",
                ExitCode::usage);
  }
  return static_cast<std::uint64_t>(number * unit->second);
}

}  // namespace felloe
