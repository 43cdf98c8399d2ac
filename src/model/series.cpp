#include "model/series.hpp"

#include "base/error.hpp"

namespace felloe {

std::optional<Series> Series::parse(std::string_view text, std::string_view separator) {
  constexpr std::uint64_t largest = 1'000'000;
  const auto parts = split_once(text, separator);
  if (!parts) return std::nullopt;
  const auto first = parse_number(parts->first);
  const auto second = parse_number(parts->second);
  if (!first || !second || *first > largest || *second > largest) return std::nullopt;
  return Series{static_cast<unsigned>(*first), static_cast<unsigned>(*second)};
}

std::optional<Series> Series::of_version(const std::string& version) {
  const Strings numbers = split(version + ".0", ".");
  return parse(numbers[0] + "." + numbers[1]);
}

std::string Series::text(std::string_view separator) const {
  return fmt::format("{}{}{}", major, separator, minor);
}

Json to_json(const Series& series) {
  return series.text();
}

void from_json(const Json& json, Series& series) {
  const auto parsed = Series::parse(json.text());
  if (!parsed) fail("\"{}\" is not a version of two numbers", json.text());
  series = *parsed;
}

}  // namespace felloe
