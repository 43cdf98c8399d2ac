#include "recipe/matrix.hpp"

#include <algorithm>

#include "recipe/placeholders.hpp"
#include "recipe/values.hpp"
#include "wheel/version.hpp"

namespace felloe::recipe {
namespace {

constexpr std::size_t most_cells = 10'000;
constexpr std::size_t most_axes = 32;
constexpr std::size_t longest_value = 1'000;

const Variables& axis_keys() {
  static const Variables keys{{"python", ""},
                              {"platform", ""},
                              {"accelerator", ""},
                              {"gpu-targets", "build.gpu-targets"},
                              {"cpu-level", "build.cpu-level"},
                              {"compiler", "environment.compiler"},
                              {"cxx11-abi", "build.cxx11-abi"},
                              {"build-type", "build.type"}};
  return keys;
}

std::string safe_label(std::string text) {
  for (char& c : text) {
    const bool plain = std::isalnum(static_cast<unsigned char>(c)) != 0 ||
                       contains("._+-", {&c, 1}) || (c & 0x80) != 0;
    if (!plain) c = c == ',' ? '+' : '_';
  }
  return text.empty() || text[0] == '.' ? "_" + text : text;
}

AxisValue parse_value(const std::string& axis, const std::string& text) {
  if (axis.size() + text.size() > longest_value)
    fail("an axis passes the limit of {} bytes for its name and a value", longest_value);
  if (axis == "python") {
    const Interpreter python = parse_python(text);
    return {axis, python.name(), python.label(), python};
  }
  if (axis == "platform") {
    const Platform platform = parse_platform(text);
    return {axis, platform.target.tag(), platform.label, platform.target};
  }
  if (axis == "accelerator") return {axis, text, text, parse_accelerator(text)};
  if (axis == "compiler") {
    const std::string name = parse_compiler(text).name();
    return {axis, name, name};
  }
  if (axis == "cxx11-abi")
    return {axis, text, has({"true", "1"}, text) ? "cxx11abi" : "precxx11abi"};
  if (text.find_first_of("{}") != std::string::npos)
    throw Error("the value of an axis cannot hold braces");
  return {axis, text, safe_label(text)};
}

void check_axis_name(const Node& node) {
  Strings known{"exclude"};
  for (const auto& [name, key] : axis_keys()) known.push_back(name);
  if (has(known, node.key)) return;
  if (const auto meant = misspelled_name(node.key, known)) {
    node.refuse(
        fmt::format("unknown key \"matrix.{}\"", node.key),
        fmt::format("did you mean {}? An axis of your own needs a name less like it", *meant));
  }
  if (has(path_placeholders(), node.key) || has({"id", "arch", "branch"}, node.key) ||
      placeholders_in("{" + node.key + "}") != Strings{node.key} || contains(node.key, ":")) {
    node.refuse(fmt::format("\"{}\" cannot be the name of an axis", node.key),
                "use letters, digits, - and _, and no placeholder's name");
  }
}

bool value_matches(const AxisValue& value, const Node& pattern) {
  const std::string& text = pattern.text;
  if (text.starts_with('!') && !text.starts_with("!=")) {
    return !value_matches(value, {.text = text.substr(1), .origin = pattern.origin});
  }
  try {
    const auto* python = std::get_if<Interpreter>(&value.parsed);
    if (python != nullptr && text.find_first_of("<>=!~") == 0) {
      return wheel::SpecifierSet::parse(text).contains(
          wheel::Version::parse(python->version.text()));
    }
    if (glob_match(text, value.value) || glob_match(text, value.label)) return true;
    if (text.find_first_of("*?[") != std::string::npos) return false;
    // What is left may be another spelling of the value, or a mistake. Windows tags have one
    // spelling only, and a recipe may name one that this release does not know.
    if (value.axis == "platform" && text.starts_with("win")) return false;
    if (value.axis == "cpu-level") return parse_cpu_level(text) == parse_cpu_level(value.value);
    const AxisValue wanted = parse_value(value.axis, text);
    return wanted.value == value.value ||
           (value.axis == "cxx11-abi" && wanted.label == value.label);
  } catch (const Error& error) {
    pattern.refuse(error.what(), error.hint());
  }
}

// The values that one item of an axis stands for. Commas separate the values of felloe's own axes,
// except that a list of GPU targets is one value.
Strings texts_of_item(const std::string& axis, const Node& item) {
  if (item.kind == Node::Kind::table || (!item.is_scalar() && axis != "gpu-targets")) {
    item.refuse(
        fmt::format("each value of matrix.{} must be text, not {}", axis, item.kind_name()));
  }
  if (item.kind == Node::Kind::list) {
    Strings targets;
    for (const Node& target : item.items) targets.push_back(target.text);
    return {join(targets, ",")};
  }
  if (!axis_keys().contains(axis) || axis == "gpu-targets" || item.text.empty()) return {item.text};
  return split(item.text, ",");
}

}  // namespace

BuildId id_of(const Cell& cell) {
  BuildId id;
  for (const AxisValue& value : cell) {
    if (const auto* python = std::get_if<Interpreter>(&value.parsed)) {
      id.python = *python;
    } else if (const auto* target = std::get_if<Target>(&value.parsed)) {
      id.variant.target = *target;
      id.variant.platform_label = value.label;
    } else {
      id.variant.axes[value.axis] = value.value;
      id.variant.labels.push_back(value.label);
    }
    if (const auto* accelerator = std::get_if<Accelerator>(&value.parsed))
      id.variant.accelerator = *accelerator;
  }
  return id;
}

std::string key_of_axis(const std::string& axis) {
  return axis_keys().contains(axis) ? axis_keys().at(axis) : "";
}

Matrix::Matrix(const Recipe& recipe) {
  if (const Node* table = recipe.root.find("matrix")) read(*table);
  for (const Node& override : recipe.overrides) {
    if (const Node* table = override.find("matrix")) read(*table);
  }
}

void Matrix::read(const Node& table) {
  if (table.kind != Node::Kind::table) table.refuse("matrix must be a table", "write [matrix]");
  for (const Node& item : table.items) {
    check_axis_name(item);
    if (item.key == "exclude") {
      excludes_ = item.as_list();
    } else {
      set_axis(item.key, item);
    }
  }
}

bool Matrix::has_axis(const std::string& name) const {
  return std::ranges::any_of(
      axes_, [&](const auto& axis) { return axis.first == name && !axis.second.empty(); });
}

void Matrix::set_axis(const std::string& name, const Strings& values, const std::string& origin) {
  Node list{.kind = Node::Kind::list, .origin = origin};
  for (const std::string& value : values)
    list.items.push_back({.kind = Node::Kind::text, .text = value, .origin = origin});
  set_axis(name, list);
}

void Matrix::set_axis(const std::string& name, const Node& node) {
  if (node.kind == Node::Kind::table)
    node.refuse(fmt::format("matrix.{} must be a list, not a table", name));
  std::vector<AxisValue> values;
  for (const Node& item : node.as_list()) {
    for (const std::string& text : texts_of_item(name, item)) {
      try {
        AxisValue value = parse_value(name, std::string(trim(text)));
        value.origin = item.origin;
        if (std::ranges::count(values, value.value, &AxisValue::value) == 0)
          values.push_back(std::move(value));
        if (values.size() > most_cells) fail("the matrix has over {} builds", most_cells);
      } catch (const Error& error) {
        item.refuse(error.what(), error.hint());
      }
    }
  }
  if (values.empty()) node.refuse(fmt::format("matrix.{} has no values", name));
  const auto known = std::ranges::find(axes_, name, [](const auto& axis) { return axis.first; });
  if (known != axes_.end()) {
    known->second = values;
  } else {
    axes_.emplace_back(name, values);
  }
  if (axes_.size() > most_axes) node.refuse(fmt::format("the matrix has over {} axes", most_axes));
}

std::vector<Cell> Matrix::cells() const {
  std::vector<Cell> cells{{}};
  // The last axis varies slowest, so that the Pythons of a variant are neighbours.
  for (const auto& [name, values] : axes_) {
    if (cells.size() * values.size() > most_cells) {
      Node{.origin = values[0].origin}.refuse(
          fmt::format("the matrix has over {} builds", most_cells));
    }
    std::vector<Cell> wider;
    for (const AxisValue& value : values) {
      for (const Cell& cell : cells) wider.emplace_back(cell).push_back(value);
    }
    cells = std::move(wider);
  }
  std::erase_if(cells, [&](const Cell& cell) {
    return std::ranges::count_if(excludes_,
                                 [&](const Node& exclude) { return matches(exclude, cell); }) > 0;
  });
  return cells;
}

bool Matrix::matches(const Node& match, const Cell& cell, const Strings& facts,
                     const FactMatcher& matches_fact) const {
  if (match.kind != Node::Kind::table) {
    match.refuse(fmt::format("a match must be a table, not {}", match.kind_name()),
                 "write { python = \"3.12\" }");
  }
  Cell values = cell;
  if (!has_axis("accelerator")) values.push_back({"accelerator", "cpu", "cpu"});
  bool all = true;  // no entry is skipped, so that a mistake in any of them is reported
  for (const Node& entry : match.items) {
    const auto value = std::ranges::find(values, entry.key, &AxisValue::axis);
    if (value == values.end() && !has(facts, entry.key)) {
      Strings names = facts;
      for (const AxisValue& known : values) names.push_back(known.axis);
      entry.refuse(fmt::format("there is no axis \"{}\" to match", entry.key),
                   suggest(entry.key, names));
    }
    bool any = false;
    for (const Node& pattern : entry.as_list()) {
      if (!pattern.is_scalar())
        pattern.refuse(
            fmt::format("{} must be matched with text, not {}", entry.key, pattern.kind_name()));
      const bool matched =
          value != values.end() ? value_matches(*value, pattern) : matches_fact(entry.key, pattern);
      any = any || matched;
    }
    all = all && any;
  }
  return all;
}

}  // namespace felloe::recipe
