#include "recipe/recipe_text.hpp"

#include <algorithm>
#include <cctype>

namespace felloe::recipe {
namespace {

bool is_control(char c) {
  return static_cast<unsigned char>(c) < 0x20 || c == 0x7f;
}

std::string quoted(const std::string& text) {
  const auto only_controls = [&](std::string_view allowed) {
    return std::ranges::all_of(text, [&](char c) {
      return !is_control(c) || contains(allowed, {&c, 1});
    });
  };
  if (contains(text, "\n") && only_controls("\n\t") && !contains(text, "'''") &&
      !text.ends_with('\''))
    return "'''\n" + text + "'''";
  if (text.find_first_of("\"\\") != std::string::npos && only_controls("") && !contains(text, "'"))
    return "'" + text + "'";
  std::string result = "\"";
  for (const char c : text) {
    if (c == '\n') {
      result += "\\n";
    } else if (is_control(c)) {
      result += fmt::format("\\u{:04x}", int{c});
    } else {
      if (c == '"' || c == '\\') result += '\\';
      result += c;
    }
  }
  return result + '"';
}

std::string key_text(const std::string& key) {
  const bool bare = !key.empty() && std::ranges::all_of(key, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_';
  });
  return bare ? key : quoted(key);
}

std::string lines_of(const Node& table, const std::string& prefix) {
  std::string text;
  for (const Node& item : table.items) {
    const std::string name = prefix + key_text(item.key);
    text += item.kind == Node::Kind::table && name != "match"
                ? lines_of(item, name + ".")
                : fmt::format("{} = {}\n", name, value_text(item));
  }
  return text;
}

}  // namespace

std::string value_text(const Node& node) {
  if (node.is_scalar()) return node.kind == Node::Kind::text ? quoted(node.text) : node.text;
  Strings parts;
  for (const Node& item : node.items)
    parts.push_back((node.kind == Node::Kind::table ? key_text(item.key) + " = " : "") +
                    value_text(item));
  const std::string line = join(parts, ", ");
  if (node.kind == Node::Kind::table) return "{ " + line + " }";
  return line.size() <= 80 || parts.size() == 1 ? "[" + line + "]"
                                                : "[\n  " + join(parts, ",\n  ") + ",\n]";
}

std::string recipe_text(const Node& recipe) {
  Strings tables;
  for (const Node& section : recipe.items) {
    if (section.kind == Node::Kind::table) {
      tables.push_back(fmt::format("[{}]\n{}", section.key, lines_of(section, "")));
      continue;
    }
    for (const Node& entry : section.items)
      tables.push_back(fmt::format("[[{}]]\n{}", section.key, lines_of(entry, "")));
  }
  return join(tables, "\n");
}

}  // namespace felloe::recipe
