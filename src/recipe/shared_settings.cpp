#include "recipe/shared_settings.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "recipe/recipe_text.hpp"

namespace felloe::recipe {
namespace {

using Cells = std::set<std::pair<std::string, std::string>>;  // of a Python and a platform

// The Pythons and platforms that the builds span. Not every pair of them need be a build.
class Grid {
 public:
  Grid(const std::vector<CellSettings>& cells, const std::string& origin) : origin_(origin) {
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

  // Platforms with the same Pythons share a match. A shorter match that also covers pairs which
  // are no builds is taken where `may_cover_absent` allows it.
  std::vector<Node> matches(const Cells& cells, bool may_cover_absent) const {
    std::map<Strings, Strings> platforms_by_pythons;
    for (const std::string& platform : platforms_) {
      Strings pythons;
      bool whole = true;
      for (const std::string& python : pythons_) {
        if (cells.contains({python, platform})) pythons.push_back(python);
        whole = whole &&
                (has(pythons, python) || (may_cover_absent && !all_.contains({python, platform})));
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

void add_to_section(Node& table, Node value) {
  const std::string section = value.key.substr(0, value.key.find('.'));
  value.key.erase(0, section.size() + 1);
  auto known = std::ranges::find(table.items, section, &Node::key);
  if (known == table.items.end())
    known = table.items.insert(known, Node{.key = section, .origin = value.origin});
  known->items.push_back(std::move(value));
}

}  // namespace

Node recipe_from_cells(const std::vector<CellSettings>& cells, const std::string& origin) {
  const Grid grid(cells, origin);
  std::vector<std::pair<const Node*, Cells>> values;
  std::map<std::string, std::size_t> positions;
  for (const CellSettings& cell : cells) {
    for (const Node& key : cell.keys) {
      const auto [position, added] = positions.emplace(key.key + value_text(key), values.size());
      if (added) values.emplace_back(&key, Cells{});
      values[position->second].second.emplace(cell.python, cell.platform);
    }
  }
  Node recipe{.items = {grid.matrix()}, .origin = origin};
  Node whens{.kind = Node::Kind::list, .key = "when", .origin = origin};
  for (const auto& [value, holders] : values) {
    if (holders == grid.all()) {
      add_to_section(recipe, *value);
      continue;
    }
    for (const Node& match : grid.matches(holders, true)) {
      auto when = std::ranges::find_if(whens.items, [&](const Node& known) {
        return value_text(known.items[0]) == value_text(match);
      });
      if (when == whens.items.end())
        when = whens.items.insert(when, Node{.items = {match}, .origin = origin});
      add_to_section(*when, *value);
    }
  }
  if (!whens.items.empty()) recipe.items.push_back(std::move(whens));
  return recipe;
}

}  // namespace felloe::recipe
