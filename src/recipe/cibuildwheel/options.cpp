#include "recipe/cibuildwheel/options.hpp"

#include <algorithm>

namespace felloe::recipe::cibuildwheel {
namespace {

constexpr std::size_t most_patterns = 10'000;
constexpr std::size_t longest_pattern = 1'000;

const Strings systems = split_words("linux windows macos android ios pyodide");
// These hold for all builds, so no override may have them.
const Strings global_options = split_words("build skip test-skip enable archs");
const Strings table_options = split_words(
    "build-frontend config-settings container-engine dependency-versions environment "
    "test-environment test-runtime xbuild-files");

const Strings& option_names() {
  static const Strings all = [] {
    Strings names = split_words(
        "audit-command audit-requires before-all before-build before-test build-verbosity "
        "environment-pass pyodide-version repair-wheel-command test-command test-extras "
        "test-groups test-requires test-sources xbuild-tools");
    extend(names, global_options);
    extend(names, table_options);
    for (const std::string& machine :
         split_words("x86_64 i686 aarch64 ppc64le s390x armv7l riscv64"))
      extend(names, {"manylinux-" + machine + "-image", "musllinux-" + machine + "-image"});
    for (const std::string& machine : split_words("x86_64 i686 aarch64"))
      names.push_back("manylinux-pypy_" + machine + "-image");
    return names;
  }();
  return all;
}

std::string variable_of(const std::string& name) {
  return "CIBW_" + to_upper(replace_all(name, "-", "_"));
}

Strings texts_of(const Node& node) {
  Strings texts;
  for (const Node& item : node.kind == Node::Kind::list ? node.items : std::vector{node}) {
    if (!item.is_scalar())
      item.refuse(fmt::format("text is expected here, not {}", item.kind_name()));
    texts.push_back(item.text);
  }
  return texts;
}

Words words_at(const Node& node, std::string_view text) {
  try {
    return shell_words(text);
  } catch (const Error& error) {
    node.refuse(error.what());
  }
}

Strings values_of(const Words& words) {
  Strings values;
  for (const Word& word : words) values.push_back(word.value);
  return values;
}

// The rule of each option that inherits. In text, a name with no rule appends.
Variables inherit_rules(const Node* node) {
  Variables rules;
  if (node == nullptr) return rules;
  for (const Node& item : node->items) rules[item.key] = item.text;
  for (const std::string& part : split(node->text, ";")) {
    const Strings words = split_lists({part}, ":");
    if (!words.empty()) rules[words[0]] = words.size() == 1 ? "append" : words.back();
  }
  for (const auto& [name, rule] : rules) {
    if (!has({"none", "append", "prepend"}, rule))
      node->refuse(fmt::format("{} cannot inherit by \"{}\"", name, rule),
                   "the choices are none, append, prepend");
  }
  return rules;
}

void check_table(const Node& table, const Strings& others) {
  if (table.kind != Node::Kind::table)
    table.refuse(fmt::format("a table of cibuildwheel's is expected, not {}", table.kind_name()));
  Strings known = option_names();
  extend(known, others);
  for (const Node& item : table.items) {
    if (!has(known, item.key))
      item.refuse(fmt::format("cibuildwheel has no option \"{}\"", item.key),
                  suggest(item.key, known));
    if (has(others, "select") && has(global_options, item.key))
      item.refuse(fmt::format("an override cannot have {}", item.key));
    if (!has(others, item.key) && !has(table_options, item.key)) texts_of(item);
  }
  for (const auto& [name, rule] : inherit_rules(table.find("inherit"))) {
    if (!has(option_names(), name))
      table.find("inherit")->refuse(fmt::format("cibuildwheel has no option \"{}\"", name),
                                    suggest(name, option_names()));
  }
}

// The choices of the braces whose content is `inner`; none where they are only text.
Strings choices_of(std::string_view inner) {
  if (contains(inner, ",")) return split(inner, ",");
  const auto range = split_once(inner, "..");
  const auto first = range ? parse_number(range->first) : std::nullopt;
  const auto last = range ? parse_number(range->second) : std::nullopt;
  Strings numbers;
  if (!first || !last) return numbers;
  for (auto n = std::min(*first, *last); n <= std::max(*first, *last); ++n) {
    numbers.push_back(std::to_string(n));
    if (numbers.size() > most_patterns) break;
  }
  return numbers;
}

}  // namespace

std::string Setting::joined(std::string_view separator) const {
  Strings texts;
  for (const Node& layer : layers) extend(texts, texts_of(layer));
  return join(texts, separator);
}

Strings Setting::words() const {
  Strings all;
  for (const Node& layer : layers)
    extend(all, layer.is_scalar() ? values_of(words_at(layer, layer.text)) : texts_of(layer));
  return all;
}

Words Setting::assignments() const {
  Words all;
  for (const Node& layer : layers) {
    std::string text = layer.text;
    if (layer.kind == Node::Kind::list) layer.refuse(name + " must be a table or text, not a list");
    for (const Node& item : layer.items)
      text += fmt::format(" {}=\"{}\"", item.key, join(texts_of(item), " "));
    for (const Word& word : words_at(layer, text)) {
      if (assigned_name(word).empty())
        layer.refuse(fmt::format("{}: \"{}\" is not NAME=VALUE", name, word.raw),
                     "put a value with spaces in quotes");
      all.push_back(word);
    }
  }
  return all;
}

std::map<std::string, Strings> Setting::fields() const {
  std::map<std::string, Strings> all;
  if (layers.empty()) return all;
  for (const Node& item : layers.back().items)
    all[replace_all(item.key, "_", "-")] = texts_of(item);
  std::string field = "name";
  for (Word& word : words_at(layers.back(), replace_all(layers.back().text, ";", " ; "))) {
    if (word.raw == ";") {
      field.clear();
    } else if (field.empty() ||
               (word.raw.ends_with(':') && !all.contains(field) && field == "name")) {
      field = replace_all(word.value.substr(0, word.value.find(':')), "_", "-");
    } else {
      all[field].push_back(replace_all(word.value, " ; ", ";"));
    }
  }
  return all;
}

Options::Options(Node table, Variables variables)
    : table_(std::move(table)), variables_(std::move(variables)) {
  Strings others = systems;
  extend(others, {"inherit", "overrides"});
  check_table(table_, others);
  for (const std::string& system : systems) {
    if (const Node* inner = table_.find(system)) check_table(*inner, {"inherit"});
  }
  const Node* overrides = table_.find("overrides");
  if (overrides == nullptr) return;
  if (overrides->kind != Node::Kind::list)
    overrides->refuse("overrides must be a list of tables",
                      "write [[tool.cibuildwheel.overrides]], with two brackets");
  for (const Node& entry : overrides->items) {
    check_table(entry, {"inherit", "select"});
    if (entry.find("select") == nullptr) entry.refuse("each override needs a select");
  }
}

Setting Options::get(const std::string& name, const std::string& system,
                     const std::string& identifier) const {
  Setting setting{name};
  const auto add = [&](const Node& value, const std::string& rule) {
    const bool blank = value.items.empty() && trim(value.text).empty();
    if (blank && (name == "archs" || name.ends_with("-image"))) return;
    if (rule != "append" && rule != "prepend") setting.layers.clear();
    // An empty command to repair with is a choice, where none is the default.
    if (!blank || name == "repair-wheel-command")
      setting.layers.insert(rule == "prepend" ? setting.layers.begin() : setting.layers.end(),
                            value);
  };
  const auto add_from = [&](const Node* table) {
    const Node* value = table != nullptr ? table->find(name) : nullptr;
    if (value != nullptr) add(*value, inherit_rules(table->find("inherit"))[name]);
  };
  add_from(&table_);
  add_from(table_.find(system));
  if (const Node* overrides = table_.find("overrides");
      overrides != nullptr && !identifier.empty()) {
    for (const Node& entry : overrides->items) {
      if (entry.find(name) != nullptr &&
          selector_matches({"select", {*entry.find("select")}}, identifier))
        add_from(&entry);
    }
  }
  const Node inherit{
      .kind = Node::Kind::text, .text = variable("INHERIT"), .origin = "CIBW_INHERIT"};
  Variables rules = inherit_rules(&inherit);
  if (name == "enable") rules.emplace(name, "append");
  const bool per_system =
      !has({"build", "skip", "test-skip", "enable", "build-frontend", "pyodide-version"}, name);
  for (const std::string& key : per_system ? Strings{name, name + "-" + system} : Strings{name}) {
    if (const auto found = variables_.find(variable_of(key)); found != variables_.end())
      add({.kind = Node::Kind::text, .text = found->second, .origin = found->first}, rules[key]);
  }
  return setting;
}

std::string Options::variable(const std::string& name) const {
  const auto found = variables_.find("CIBW_" + name);
  return found != variables_.end() ? found->second : "";
}

Strings Options::unread_variables() const {
  Strings known{"CIBW_INHERIT", "CIBW_OUTPUT_DIR", "CIBW_PLATFORM", "CIBW_PROJECT_REQUIRES_PYTHON"};
  for (const std::string& name : option_names()) {
    known.push_back(variable_of(name));
    for (const std::string& system : systems) known.push_back(variable_of(name + "-" + system));
  }
  Strings unread;
  for (const auto& [name, value] : variables_) {
    if (!has(known, name)) unread.push_back(name);
  }
  return unread;
}

Strings selector_patterns(const Setting& selector) {
  Strings patterns = split_words(selector.joined(" "));
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    const std::string pattern = patterns[i];
    if (patterns.size() > most_patterns || pattern.size() > longest_pattern)
      selector.layers.back().refuse(fmt::format("{} passes the limit of {} patterns of {} bytes",
                                                selector.name, most_patterns, longest_pattern));
    // The innermost braces go first.
    const std::size_t end = pattern.find('}');
    const std::size_t start = end == std::string::npos ? end : pattern.rfind('{', end);
    const Strings choices = start == std::string::npos
                                ? Strings{}
                                : choices_of(pattern.substr(start + 1, end - start - 1));
    for (const std::string& choice : choices)
      patterns.push_back(pattern.substr(0, start) + choice + pattern.substr(end + 1));
  }
  return patterns;
}

bool selector_matches(const Setting& selector, const std::string& identifier) {
  return glob_match_any(selector_patterns(selector), identifier);
}

}  // namespace felloe::recipe::cibuildwheel
