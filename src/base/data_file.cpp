#include "base/data_file.hpp"

#include <algorithm>
#include <vector>

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/toml_library.hpp"

namespace felloe {
namespace {

Json convert(const toml::node& node);

// toml++ sorts a table by key, but remembers where each key was written.
Json convert_table(const toml::table& table) {
  std::vector<std::pair<const toml::key*, const toml::node*>> entries;
  for (const auto& [key, value] : table) entries.emplace_back(&key, &value);
  std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) {
    return a.first->source().begin < b.first->source().begin;
  });
  Json object = Json::object();
  for (const auto& [key, value] : entries) object.items().emplace_back(key->str(), convert(*value));
  return object;
}

Json convert(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return integer->get();
  if (const auto* number = node.as_floating_point()) return number->get();
  if (const auto* boolean = node.as_boolean()) return boolean->get();
  if (const auto* table = node.as_table()) return convert_table(*table);
  if (const auto* items = node.as_array()) {
    Json array = Json::array();
    for (const toml::node& item : *items) array.push_back(convert(item));
    return array;
  }
  fail("line {} has a date or a time, which must be written as text", node.source().begin.line);
}

}  // namespace

Json parse_data(std::string_view text, std::string_view origin) {
  try {
    return within(origin, [&] { return convert(toml::parse(text)); });
  } catch (const toml::parse_error& error) {
    fail("{}:{}: this is not valid TOML: {}", origin, error.source().begin.line,
         error.description());
  }
}

Json read_data_file(std::string_view name) {
  return parse_data(embedded_file(name), fmt::format("data/{}", name));
}

}  // namespace felloe
