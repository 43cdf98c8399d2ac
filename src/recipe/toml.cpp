// The only file that knows toml++, which is slow to compile.
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>

#include "recipe/node.hpp"

namespace felloe::recipe {
namespace {

class Converter {
 public:
  Converter(std::string_view text, const std::string& name)
      : lines_(split(text, "\n")), name_(name) {}

  Node convert(const toml::node& from) const {
    Node node{.origin = fmt::format("{}:{}", name_, std::max(from.source().begin.line, 1U))};
    if (const toml::table* table = from.as_table()) {
      std::vector<const toml::key*> keys;
      for (const auto& item : *table) keys.push_back(&item.first);
      std::sort(keys.begin(), keys.end(), [](const toml::key* a, const toml::key* b) {
        return a->source().begin < b->source().begin;
      });
      for (const toml::key* key : keys) {
        node.items.push_back(convert(*table->get(key->str())));
        node.items.back().key = key->str();
      }
    } else if (const toml::array* array = from.as_array()) {
      node.kind = Node::Kind::list;
      for (const toml::node& item : *array) node.items.push_back(convert(item));
    } else if (from.is_string()) {
      node.kind = Node::Kind::text;
      node.text = from.as_string()->get();
    } else {
      node.kind = from.is_boolean() ? Node::Kind::boolean : Node::Kind::number;
      node.text = as_typed(from.source().begin);
    }
    return node;
  }

 private:
  // Columns count characters, not bytes.
  std::string as_typed(const toml::source_position& start) const {
    const std::string& line = lines_.at(start.line - 1);
    std::size_t at = 0;
    for (unsigned column = 0; at < line.size(); ++at) {
      if ((static_cast<unsigned char>(line[at]) & 0xc0) != 0x80 && ++column == start.column) break;
    }
    return line.substr(at, line.find_first_of(" \t\r,]}#", at) - at);
  }

  Strings lines_;
  const std::string& name_;
};

}  // namespace

Node parse_toml(std::string_view text, const std::string& name) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw Error(name + ":1: the file is saved as UTF-16", "save it as UTF-8", ExitCode::usage);
  }
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  try {
    return Converter(text, name).convert(toml::parse(text));
  } catch (const toml::parse_error& error) {
    throw Error(fmt::format("{}:{}: this is not valid TOML: {}", name, error.source().begin.line,
                            error.description()),
                "", ExitCode::usage);
  }
}

}  // namespace felloe::recipe
