// Enums that users, records and messages spell as words.
//
// Declare `constexpr std::array<std::string_view, N> names_of(TheEnum)` beside the enum, with one
// name for each value in order. It can then be printed with fmt, parsed, and stored as JSON.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe {

template <typename Enum>
concept NamedEnum = std::is_enum_v<Enum> && requires(Enum value) {
  names_of(value);
};

template <typename... Words>
constexpr std::array<std::string_view, sizeof...(Words)> enum_names(Words... words) {
  return {words...};
}

template <NamedEnum Enum>
std::string name_of(Enum value) {
  return std::string(names_of(value).at(static_cast<std::size_t>(value)));
}

template <NamedEnum Enum>
std::vector<Enum> all_values() {
  std::vector<Enum> values;
  for (std::size_t i = 0; i < names_of(Enum{}).size(); ++i) values.push_back(static_cast<Enum>(i));
  return values;
}

template <NamedEnum Enum>
Strings all_names() {
  const auto names = names_of(Enum{});
  return {names.begin(), names.end()};
}

template <NamedEnum Enum>
std::optional<Enum> find_named(std::string_view name) {
  for (const Enum value : all_values<Enum>()) {
    if (name_of(value) == name) return value;
  }
  return std::nullopt;
}

}  // namespace felloe

template <felloe::NamedEnum Enum>
struct fmt::formatter<Enum> {
  static constexpr auto parse(format_parse_context& context) { return context.begin(); }
  static auto format(Enum value, format_context& context) {
    auto out = context.out();
    for (const char c : felloe::name_of(value)) *out++ = c;
    return out;
  }
};
