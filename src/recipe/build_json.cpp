#include "recipe/build_json.hpp"

#include "base/error.hpp"
#include "recipe/keys.hpp"

namespace felloe::recipe {
namespace {

struct FieldToJson {
  template <typename Plain>
  Json operator()(const Plain* field) const {
    return *field;
  }
  Json operator()(const Secret* /*field*/) const { return nullptr; }
  Json operator()(const std::optional<bool>* field) const { return field->value_or(false); }
  Json operator()(const TypedField& field) const { return field.spelling(); }
  Json operator()(const TableList& field) const { return *field.tables; }
  Json operator()(TestStages* field) const {
    Json stages = Json::object();
    for (auto& [name, stage] : *field) {
      for (const Key& key : keys_of(stage))
        stages[name][key.name_in_section()] = std::visit(*this, key.field);
    }
    return stages;
  }
};

struct FieldFromJson {
  const Json& value;

  template <typename Plain>
  void operator()(Plain* field) const {
    from_json(value, *field);
  }
  void operator()(const TypedField& field) const { field.assign(value.text()); }
  void operator()(const TableList& field) const { from_json(value, *field.tables); }
  void operator()(TestStages* field) const {
    for (const auto& [name, settings] : value.items()) {
      for (const Key& key : keys_of((*field)[name])) {
        if (const Json* one = settings.find(key.name_in_section()))
          std::visit(FieldFromJson{*one}, key.field);
      }
    }
  }
};

// One for each key, in the order of the table.
const std::vector<Json>& default_values() {
  static const std::vector<Json> values = [] {
    Build defaults;
    std::vector<Json> all;
    for (const Key& key : keys_of(defaults)) all.push_back(std::visit(FieldToJson{}, key.field));
    return all;
  }();
  return values;
}

enum class Masking { off, on };

// It takes a copy because the table of keys points into a Build that can be written to.
Json changed_settings(Build build, Masking masking) {
  const std::vector<Key> keys = keys_of(build);
  Json settings = Json::object();
  for (std::size_t i = 0; i < keys.size(); ++i) {
    Json value = std::visit(FieldToJson{}, keys[i].field);
    if (value == default_values()[i]) continue;
    // A typed value is one of felloe's own words, and must stay readable even where a secret
    // happens to be the same word.
    const bool is_free_text = !std::holds_alternative<TypedField>(keys[i].field);
    if (masking == Masking::on && is_free_text) value = mask_texts(std::move(value));
    settings[keys[i].name] = std::move(value);
  }
  return settings;
}

}  // namespace

Json settings_json(const Build& build) {
  return changed_settings(build, Masking::off);
}

void read_settings(const Json& settings, Build& build) {
  for (const Key& key : keys_of(build)) {
    if (const Json* value = settings.find(key.name))
      within(key.name, [&] { std::visit(FieldFromJson{*value}, key.field); });
  }
}

Json public_settings(const Build& build) {
  Build shown = build;
  shown.sign = {};
  // These may hold a PIN.
  shown.authenticode.command.clear();
  shown.codesign.command.clear();
  return changed_settings(std::move(shown), Masking::on);
}

}  // namespace felloe::recipe
