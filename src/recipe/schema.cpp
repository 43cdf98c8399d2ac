#include "recipe/schema.hpp"

#include "base/json.hpp"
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

Json records(const Key& key) {
  Json record = closed_table(Json::object());
  for (const std::string& word : split_words(key.choices)) {
    const std::string name = replace_all(word, "!", "");
    record["properties"][name] = defined("values");
    if (word != name) record["required"].push_back(name);
  }
  return one_or_more(any_of(record, {{"const", "..."}}));
}

Json shape_of(const Key& key) {
  if (const auto* flag = std::get_if<bool*>(&key.field)) {
    Json shape = any_of(typed("boolean"), defined("placeholder"));
    shape["default"] = **flag;
    return shape;
  }
  if (std::holds_alternative<Variables*>(key.field)) return table_of(defined("value"));
  if (std::holds_alternative<Options*>(key.field)) return typed("object");
  if (std::holds_alternative<std::vector<Options>*>(key.field)) return records(key);
  if (std::holds_alternative<Strings*>(key.field)) return one_or_more(defined("value"));
  if (key.form == Form::choice)
    return any_of({{"enum", split_words(key.choices)}}, defined("placeholder"));
  return key.form == Form::command ? typed("string") : typed({"string", "number", "boolean"});
}

Json matrix() {
  Json shape = table_of(typed({"string", "number", "boolean", "array"}));
  Json& axes = shape["properties"];
  axes["python"] = described(one_or_more(offering(supported_pythons())), "The CPython versions.");
  axes["platform"] =
      described(one_or_more(offering(split_words(
                    "manylinux_2_28 manylinux2014 manylinux_2_34 musllinux_1_2 linux win_amd64"))),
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
    const Strings path = split(key.name, ".");
    sections[path[0]] = defined(path[0]);
    Json& section = definitions[path[0]];
    if (section.is_null()) section = closed_table(Json::object());
    section["properties"][path[1]] = described(shape_of(key), key.help);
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
