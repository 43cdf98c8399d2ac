// Lets the table of keys treat alike all the fields that are written as text but kept as another
// type: enums, compilers and durations.
#pragma once

#include <functional>

#include "recipe/choices.hpp"

namespace felloe::recipe {

struct TypedField {
  // The value's normal spelling, which is empty where it is not set.
  std::function<std::string()> spelling;
  // Takes every accepted spelling, and throws a usage error for any other.
  std::function<void(const std::string&)> assign;
  Strings choices;  // the names of an enum that has no other spellings
};

// Empty text unsets the optional ones.
TypedField typed_field(std::optional<Compiler>& field);
TypedField typed_field(std::optional<CpuLevel>& field);
TypedField typed_field(Duration& field);
// Records have such a field as the text "true" or "false", and a recipe may also write 1 or 0.
TypedField boolean_as_text(std::optional<bool>& field);

// The position of `text` in `choices`, whatever its letter case. Throws where it is none of them.
std::size_t parse_choice(std::string_view text, const Strings& choices);

template <NamedEnum Enum>
Enum parse_choice(std::string_view text) {
  return static_cast<Enum>(parse_choice(text, all_names<Enum>()));
}

// Empty text is refused.
template <NamedEnum Enum>
TypedField required_choice(Enum& field) {
  return {[&field] { return name_of(field); },
          [&field](const std::string& text) { field = parse_choice<Enum>(text); },
          all_names<Enum>()};
}

// Empty text chooses the first value, which must be the default.
template <NamedEnum Enum>
TypedField choice(Enum& field) {
  return {[&field] { return name_of(field); },
          [&field](const std::string& text) {
            field = text.empty() ? Enum{} : parse_choice<Enum>(text);
          },
          all_names<Enum>()};
}

// Empty text unsets it.
template <NamedEnum Enum>
TypedField choice(std::optional<Enum>& field) {
  return {[&field] { return field ? name_of(*field) : std::string(); },
          [&field](const std::string& text) {
            field.reset();
            if (!text.empty()) field = parse_choice<Enum>(text);
          },
          all_names<Enum>()};
}

}  // namespace felloe::recipe
