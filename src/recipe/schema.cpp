#include "recipe/schema.hpp"

#include "base/json.hpp"
#include "recipe/keys.hpp"
#include "recipe/values.hpp"

namespace felloe::recipe {
namespace {

Json defined(std::string_view name) {
  return {{"$ref", fmt::format("#/definitions/{}", name)}};
}

Json typed(const Json& types) {
  return {{"type", types}};
}

Json any_of(const Json& first, const Json& second) {
  return {{"anyOf", Json::array({first, second})}};
}

// One value serves as a list of one.
Json one_or_more(const Json& item) {
  return any_of(item, {{"type", "array"}, {"items", item}});
}

Json table_of(const Json& value) {
  return {{"type", "object"}, {"additionalProperties", value}};
}

Json closed_table(const Json& properties) {
  return {{"type", "object"}, {"properties", properties}, {"additionalProperties", false}};
}

Json described(Json schema, std::string_view description) {
  schema["description"] = description;
  return schema;
}

// An editor offers these, and takes other spellings too.
Json offering(const Strings& usual) {
  return any_of({{"enum", usual}}, defined("value"));
}

Json boolean(bool default_value) {
  Json shape = any_of(typed("boolean"), defined("placeholder"));
  shape["default"] = default_value;
  return shape;
}

Json scalar(Form form) {
  return form == Form::command ? typed("string") : typed({"string", "number", "boolean"});
}

struct ShapeOfField {
  Form form;

  Json operator()(const std::string* /*field*/) const { return scalar(form); }
  Json operator()(const Secret* /*field*/) const { return scalar(form); }
  Json operator()(const TypedField& field) const {
    if (field.choices.empty()) return scalar(form);
    return any_of({{"enum", field.choices}}, defined("placeholder"));
  }
  Json operator()(const bool* field) const { return boolean(*field); }
  Json operator()(const std::optional<bool>* /*field*/) const { return boolean(false); }
  Json operator()(const Strings* /*field*/) const { return one_or_more(defined("value")); }
  Json operator()(const Variables* /*field*/) const { return table_of(defined("value")); }
  Json operator()(const Options* /*field*/) const { return typed("object"); }
  Json operator()(const TableList& list) const {
    Json table = closed_table(Json::object());
    for (const TableField& field : *list.fields) {
      table["properties"][field.name] = defined("values");
      if (field.required) table["required"].push_back(field.name);
    }
    return one_or_more(any_of(table, {{"const", "..."}}));
  }
  Json operator()(const TestStages* /*field*/) const {
    Json table = closed_table(Json::object());
    TestStage defaults;
    for (const Key& key : keys_of(defaults)) {
      table["properties"][key.name_in_section()] =
          defined(fmt::format("test/properties/{}", key.name_in_section()));
    }
    return table_of(table);
  }
};

Json matrix() {
  Json shape = table_of(typed({"string", "number", "boolean", "array"}));
  Json& axes = shape["properties"];
  axes["python"] = described(one_or_more(offering(names_of_pythons(supported_pythons()))),
                             "The CPython versions.");
  axes["platform"] =
      described(one_or_more(offering(split_words(
                    "manylinux_2_28 manylinux2014 manylinux_2_34 musllinux_1_2 linux win_amd64 "
                    "macosx_11_0_arm64 macosx_10_13_x86_64 macosx_10_13_universal2"))),
                "The platform tags.");
  axes["accelerator"] = described(one_or_more(defined("value")), "`cpu`, `cudaX.Y` or `rocmX.Y`.");
  axes["exclude"] = described(one_or_more(defined("match")), "The builds to leave out.");
  return described(shape, "The axes of the builds. Any further key is an axis of your own.");
}

}  // namespace

Json recipe_schema() {
  Json definitions;
  definitions["value"] = typed({"string", "number", "boolean"});
  definitions["values"] = one_or_more(defined("value"));
  definitions["placeholder"] = {{"type", "string"}, {"pattern", "^$|\\{.+\\}"}};
  definitions["match"] = table_of(defined("values"));

  Build defaults;
  Json sections;
  for (const Key& key : keys_of(defaults)) {
    sections[key.section()] = defined(key.section());
    Json& section = definitions[key.section()];
    if (section.is_null()) section = closed_table(Json::object());
    section["properties"][key.name_in_section()] =
        described(std::visit(ShapeOfField{key.form}, key.field), key.help);
  }

  Json when = closed_table(sections);
  when["properties"]["match"] = defined("match");
  when["required"].push_back("match");
  sections["format"] = {{"enum", Json::array({1, "1"})}};
  sections["matrix"] = matrix();
  sections["when"] = described(one_or_more(when), "Settings for the builds that `match`.");

  Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "A felloe recipe"}};
  schema.update(closed_table(sections));
  schema["definitions"] = definitions;
  return schema;
}

}  // namespace felloe::recipe
