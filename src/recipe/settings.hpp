// Lays the tables of a recipe over a Build. Text replaces text, tables merge, and a list replaces
// a list, in which "..." stands for the earlier one.
#pragma once

#include "recipe/keys.hpp"
#include "recipe/node.hpp"

namespace felloe::recipe {

class Settings {
 public:
  // The build's id must be set, since it gives the values of placeholders.
  explicit Settings(Build& build);

  // Applies every section of `table` but those in `others`, which the caller reads.
  void apply(const Node& table, const Strings& others);
  void set(const std::string& key, const Node& value);

  // Throws a usage error that starts with the place where the first of `keys` that is set was set.
  [[noreturn]] void refuse(const Strings& keys, const std::string& message,
                           const std::string& hint = {}) const;

 private:
  const BuildId& id_;
  std::vector<Key> keys_;  // they point into the build
  Variables placeholders_;
  Variables origins_;  // where each key was last set
};

}  // namespace felloe::recipe
