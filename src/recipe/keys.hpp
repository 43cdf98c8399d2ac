// The keys of a recipe, each described once. This table gives the parser, the JSON form of a
// Build, the inputs of each job's key and the reference page.
#pragma once

#include <variant>

#include "recipe/build.hpp"

namespace felloe::recipe {

// The jobs whose results a key can change, as bits.
namespace affects {
constexpr unsigned nothing = 0, environment = 1, dependencies = 2, compile = 4, finish = 8,
                   scan = 16, test = 32;
}

// What the text of a value must be.
enum class Form {
  text,
  command,
  choice,
  duration,
  count,
  requirement,
  name,
  version,
  local_version,
  nightly,
  compiler,
  cpu_level,
  gpu_target,
  cxx11_abi,
  variable
};

struct Key {
  using Field =
      std::variant<std::string*, bool*, Strings*, Variables*, Options*, std::vector<Options>*>;

  std::string_view name;
  Field field;
  unsigned affected = affects::nothing;
  std::string_view help;
  Form form = Form::text;
  // Words: the values of a choice, or the fields of a list of tables, where "!" marks required
  // ones.
  std::string_view choices;
};

// The fields point into `build`.
std::vector<Key> keys_of(Build& build);

// The reference tables of docs/recipe-keys.md.
std::string keys_as_markdown();

}  // namespace felloe::recipe
