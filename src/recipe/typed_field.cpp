#include "recipe/typed_field.hpp"

#include <algorithm>

#include "recipe/node.hpp"
#include "recipe/values.hpp"

namespace felloe::recipe {

TypedField typed_field(std::optional<Compiler>& field) {
  return {[&field] { return field ? field->name() : std::string(); },
          [&field](const std::string& text) {
            field.reset();
            if (!text.empty()) field = parse_compiler(text);
          }};
}

TypedField typed_field(std::optional<CpuLevel>& field) {
  return {[&field] { return field ? name_of(*field) : std::string(); },
          [&field](const std::string& text) {
            field.reset();
            if (!text.empty()) field = parse_cpu_level(text);
          }};
}

TypedField typed_field(Duration& field) {
  return {[&field] { return field.text; },
          [&field](const std::string& text) {
            field = {text, parse_duration(text)};
          }};
}

TypedField boolean_as_text(std::optional<bool>& field) {
  return {[&field] { return field ? fmt::format("{}", *field) : std::string(); },
          [&field](const std::string& text) {
            field.reset();
            if (text.empty()) return;
            if (!has({"true", "false", "1", "0"}, text)) refuse_value(text, "true or false");
            field = has({"true", "1"}, text);
          }};
}

std::size_t parse_choice(std::string_view text, const Strings& choices) {
  const auto found = std::ranges::find(choices, to_lower(text));
  if (found == choices.end()) refuse_value(text, "one of its choices", suggest(text, choices));
  return static_cast<std::size_t>(found - choices.begin());
}

}  // namespace felloe::recipe
