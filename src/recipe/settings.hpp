// Lays the tables of a recipe over a Build. Text replaces text, tables merge, and a list replaces
// a list, in which "..." stands for the earlier one.
#pragma once

#include "recipe/build.hpp"
#include "recipe/node.hpp"

namespace felloe::recipe {

class Settings {
 public:
  // `axes` are the values of placeholders.
  Settings(Build& build, Variables axes) : build_(build), axes_(std::move(axes)) {}

  // Applies every section of `table` but those in `others`, which the caller reads.
  void apply(const Node& table, const Strings& others);
  void set(const std::string& key, const Node& value);

  // Throws a usage error that starts with the place where the first of `keys` that is set was set.
  [[noreturn]] void refuse(const Strings& keys, const std::string& message,
                           const std::string& hint = {}) const;

 private:
  Build& build_;
  Variables axes_;
  Variables origins_;
};

}  // namespace felloe::recipe
