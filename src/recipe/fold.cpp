#include "recipe/fold.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace felloe::recipe {
namespace {

using Cells = std::set<std::pair<std::string, std::string>>;  // of a Python and a platform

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
    if (c == '"' || c == '\\') result += '\\';
    result += c == '\n' ? "\\n" : is_control(c) ? fmt::format("\\u{:04x}", int{c}) : std::string{c};
  }
  return result + '"';
}

std::string key_text(const std::string& key) {
  const bool bare = !key.empty() && std::ranges::all_of(key, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_';
  });
  return bare ? key : quoted(key);
}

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

class Folder {
 public:
  Folder(const std::vector<CellSettings>& cells, const std::string& origin) : origin_(origin) {
    for (const CellSettings& cell : cells) {
      if (!has(pythons_, cell.python)) pythons_.push_back(cell.python);
      if (!has(platforms_, cell.platform)) platforms_.push_back(cell.platform);
      all_.emplace(cell.python, cell.platform);
    }
  }

  const Cells& all() const { return all_; }

  Node matrix() const {
    Cells absent;
    for (const std::string& python : pythons_) {
      for (const std::string& platform : platforms_) {
        if (!all_.contains({python, platform})) absent.emplace(python, platform);
      }
    }
    Node table{.key = "matrix",
               .items = {list("python", pythons_), list("platform", platforms_)},
               .origin = origin_};
    if (!absent.empty())
      table.items.push_back({Node::Kind::list, "", "exclude", matches(absent, false), origin_});
    return table;
  }

  // Platforms with the same Pythons share a match. With `loosely`, one may cover absent builds too.
  std::vector<Node> matches(const Cells& cells, bool loosely) const {
    std::map<Strings, Strings> platforms_by_pythons;
    for (const std::string& platform : platforms_) {
      Strings pythons;
      bool whole = true;
      for (const std::string& python : pythons_) {
        if (cells.contains({python, platform})) pythons.push_back(python);
        whole = whole && (has(pythons, python) || (loosely && !all_.contains({python, platform})));
      }
      if (!pythons.empty()) platforms_by_pythons[whole ? pythons_ : pythons].push_back(platform);
    }
    std::vector<Node> tables;
    for (const auto& [pythons, platforms] : platforms_by_pythons) {
      Node& match = tables.emplace_back(Node{.key = "match", .origin = origin_});
      if (pythons != pythons_) match.items.push_back(list("python", pythons));
      if (platforms != platforms_) match.items.push_back(list("platform", platforms));
    }
    return tables;
  }

 private:
  Node list(const std::string& key, const Strings& values) const {
    Node node{.kind = Node::Kind::list, .key = key, .origin = origin_};
    for (const std::string& value : values)
      node.items.push_back({.kind = Node::Kind::text, .text = value, .origin = origin_});
    return node;
  }

  const std::string& origin_;
  Strings pythons_, platforms_;
  Cells all_;
};

void put(Node& table, Node value) {
  const std::string section = value.key.substr(0, value.key.find('.'));
  value.key.erase(0, section.size() + 1);
  auto known = std::ranges::find(table.items, section, &Node::key);
  if (known == table.items.end())
    known = table.items.insert(known, Node{.key = section, .origin = value.origin});
  known->items.push_back(std::move(value));
}

}  // namespace

Node fold(const std::vector<CellSettings>& cells, const std::string& origin) {
  const Folder folder(cells, origin);
  std::vector<std::pair<const Node*, Cells>> values;
  std::map<std::string, std::size_t> places;
  for (const CellSettings& cell : cells) {
    for (const Node& key : cell.keys) {
      const auto [place, added] = places.emplace(key.key + value_text(key), values.size());
      if (added) values.emplace_back(&key, Cells{});
      values[place->second].second.emplace(cell.python, cell.platform);
    }
  }
  Node recipe{.items = {folder.matrix()}, .origin = origin};
  Node whens{.kind = Node::Kind::list, .key = "when", .origin = origin};
  for (const auto& [value, holders] : values) {
    if (holders == folder.all()) {
      put(recipe, *value);
      continue;
    }
    for (const Node& match : folder.matches(holders, true)) {
      auto when = std::ranges::find_if(whens.items, [&](const Node& known) {
        return value_text(known.items[0]) == value_text(match);
      });
      if (when == whens.items.end())
        when = whens.items.insert(when, Node{.items = {match}, .origin = origin});
      put(*when, *value);
    }
  }
  if (!whens.items.empty()) recipe.items.push_back(std::move(whens));
  return recipe;
}

std::string recipe_text(const Node& recipe) {
  Strings tables;
  for (const Node& section : recipe.items) {
    if (section.kind == Node::Kind::table)
      tables.push_back(fmt::format("[{}]\n{}", section.key, lines_of(section, "")));
    for (const Node& entry : section.kind == Node::Kind::list ? section.items : std::vector<Node>{})
      tables.push_back(fmt::format("[[{}]]\n{}", section.key, lines_of(entry, "")));
  }
  return join(tables, "\n");
}

}  // namespace felloe::recipe
