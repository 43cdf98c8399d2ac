// A TOML document in which every value knows where it was written.
#pragma once

#include "base/error.hpp"
#include "base/text.hpp"

namespace felloe::recipe {

struct Node {
  enum class Kind { text, number, boolean, list, table };

  Kind kind = Kind::table;
  std::string text;         // a number as it was typed, so that 3.10 stays 3.10
  std::string key;          // in its table
  std::vector<Node> items;  // in the order of the file
  std::string origin;       // "felloe.toml:12"

  bool is_scalar() const { return kind != Kind::list && kind != Kind::table; }
  std::string_view kind_name() const;  // "a list"
  // The items of a list. Any other value serves as a list of one.
  std::vector<Node> as_list() const;
  // Follows dotted keys through tables.
  const Node* find(std::string_view path) const;
  // The text at `path`; empty where there is none.
  std::string text_at(std::string_view path) const;

  // Throws a usage error that starts with the origin.
  [[noreturn]] void refuse(const std::string& message, const std::string& hint = {}) const;
};

// `name` is the file's, for messages.
Node parse_toml(std::string_view text, const std::string& name);

// The name that `word` is one typing mistake away from. It is stricter than suggest(), for places
// where any other word is allowed.
std::optional<std::string> misspelled_name(std::string_view word, const Strings& names);

// "did you mean ...?", else a list of the choices where there are few.
std::string suggest(std::string_view word, const Strings& choices);

}  // namespace felloe::recipe
