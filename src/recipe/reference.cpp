#include "recipe/reference.hpp"

#include "recipe/keys.hpp"

namespace felloe::recipe {
namespace {

// The two cells of a key's row that come from its field.
struct Cells {
  std::string type;
  std::string default_value;
};

struct DescribeField {
  Form form;

  Cells operator()(const std::string* field) const { return {"text", *field}; }
  Cells operator()(const Secret* /*field*/) const { return {"text"}; }
  Cells operator()(const TypedField& field) const {
    if (field.choices.empty()) return {"text", field.spelling()};
    return {"`" + join(field.choices, "`, `") + "`", field.spelling()};
  }
  Cells operator()(const bool* field) const { return {"boolean", *field ? "true" : "false"}; }
  Cells operator()(const std::optional<bool>* /*field*/) const { return {"boolean", "false"}; }
  Cells operator()(const Strings* /*field*/) const {
    return {form == Form::command ? "commands" : "list"};
  }
  Cells operator()(const Variables* /*field*/) const { return {"table"}; }
  Cells operator()(const Options* /*field*/) const { return {"table"}; }
  Cells operator()(const TableList& /*field*/) const { return {"list of tables"}; }
  Cells operator()(const TestStages* /*field*/) const { return {"table of tables"}; }
};

}  // namespace

std::string keys_as_markdown() {
  std::string page =
      "# Recipe keys\n\n`felloe reference keys` prints this page. [Recipes](recipe.md) explains "
      "how keys combine.\n";
  Build defaults;
  std::string_view section;
  for (const Key& key : keys_of(defaults)) {
    if (key.section() != section) {
      section = key.section();
      page += fmt::format("\n## `[{}]`\n\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n",
                          section);
    }
    const Cells cells = std::visit(DescribeField{key.form}, key.field);
    page +=
        fmt::format("| `{}` | {} | {} | {} |\n", key.name_in_section(), cells.type,
                    cells.default_value.empty() ? "" : "`" + cells.default_value + "`", key.help);
  }
  return page;
}

}  // namespace felloe::recipe
