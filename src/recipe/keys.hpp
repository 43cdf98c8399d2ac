// The keys of a recipe, each described once. This table gives the parser, the JSON form of a
// Build, the schema and the reference page.
#pragma once

#include <variant>

#include "recipe/build.hpp"
#include "recipe/typed_field.hpp"

namespace felloe::recipe {

// What a value that is kept as text must look like.
enum class Form {
  text,
  command,
  duration,
  count,
  size,
  requirement,
  name,
  version,
  local_version,
  nightly,
  gpu_target,
  variable
};

struct TableField {
  std::string_view name;
  bool required = false;
};

// A list of tables that all have the same fields.
struct TableList {
  std::vector<Options>* tables;
  const std::vector<TableField>* fields;
};

struct Key {
  using Field = std::variant<std::string*, Secret*, TypedField, bool*, std::optional<bool>*,
                             Strings*, Variables*, Options*, TableList, TestStages*>;

  std::string_view name;  // "build.env"
  Field field;
  std::string_view help;
  Form form = Form::text;

  std::string_view section() const { return name.substr(0, name.find('.')); }  // "build"
  std::string_view name_in_section() const { return name.substr(name.find('.') + 1); }
};

// The fields point into `build`.
std::vector<Key> keys_of(Build& build);
// Those of one table of `test.stages`. They are named as in [test].
std::vector<Key> keys_of(TestStage& stage);

}  // namespace felloe::recipe
