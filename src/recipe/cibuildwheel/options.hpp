// cibuildwheel's options, from its table and its variables, by its own order of precedence.
#pragma once

#include <map>

#include "base/system.hpp"
#include "recipe/cibuildwheel/words.hpp"
#include "recipe/node.hpp"

namespace felloe::recipe::cibuildwheel {

// What one option holds for one build: several values where they are inherited.
struct Setting {
  std::string name;
  std::vector<Node> layers;

  bool empty() const { return layers.empty(); }
  std::string origin() const { return layers.empty() ? name : layers.back().origin; }

  // The items of all layers, between `separator`s.
  std::string joined(std::string_view separator) const;
  // A list's items as they are, and text as a shell splits it.
  Strings words() const;
  // The `NAME=VALUE` of an environment, in order, as shell words.
  Words assignments() const;
  // From `{ name = "a", args = ["b"] }` or "a; args: b". The bare first word is "name".
  std::map<std::string, Strings> fields() const;
};

class Options {
 public:
  // `table` is [tool.cibuildwheel]. Throws where it has what cibuildwheel does not know.
  Options(Node table, Variables variables);

  // `system` is "linux" or "windows". Overrides count only with an `identifier`.
  Setting get(const std::string& name, const std::string& system,
              const std::string& identifier = {}) const;
  // CIBW_NAME, or empty text.
  std::string variable(const std::string& name) const;
  // The CIBW_* variables that neither an option nor this reader gives a meaning.
  Strings unread_variables() const;

 private:
  Node table_;
  Variables variables_;
};

// Patterns between white space, with `{a,b}`, `{1..3}` and globs.
bool selector_matches(const Setting& selector, const std::string& identifier);
// Its globs, and what each pair of braces in them stands for.
Strings selector_patterns(const Setting& selector);

}  // namespace felloe::recipe::cibuildwheel
