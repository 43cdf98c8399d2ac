#include "recipe/settings.hpp"

#include <algorithm>
#include <set>

#include "base/console.hpp"
#include "recipe/forms.hpp"
#include "recipe/placeholder_typos.hpp"
#include "recipe/placeholders.hpp"
#include "wheel/name.hpp"

namespace felloe::recipe {
namespace {

// `...` and placeholders repeat what is written, so a short recipe could fill any memory.
constexpr std::size_t largest_value = 1'000'000;
constexpr std::size_t most_placeholders = 1'000;

std::size_t size_of(const std::string& text) {
  return sizeof text + text.size();
}

std::size_t size_of(const Options& table) {
  std::size_t size = sizeof table;
  for (const auto& [name, values] : table)
    size += size_of(name) + size_of(join(values, std::string(sizeof name, ' ')));
  return size;
}

// Reads the value of one key into its field.
class Reader {
 public:
  Reader(const Key& key, const Variables& placeholders) : key_(key), placeholders_(placeholders) {}

  void read(const Node& node, std::string* field) const { *field = text(node); }
  void read(const Node& node, Secret* field) const { *field = Secret(text(node)); }
  void read(const Node& node, bool* field) const { *field = boolean(node); }
  void read(const Node& node, std::optional<bool>* field) const { *field = boolean(node); }

  void read(const Node& node, const TypedField& field) const {
    const std::string value = text(node);
    try {
      field.assign(value);
    } catch (const Error& error) {
      refuse(node, error);
    }
  }

  void read(const Node& node, Strings* field) const {
    if (node.kind == Node::Kind::table) refuse_type(node, "a list");
    Strings list;
    for (const Node& item : node.as_list()) {
      if (item.text == "...") {
        repeat(item, *field, list);
      } else if (key_.form == Form::gpu_target && item.is_scalar()) {
        for (const std::string& word : split_lists({filled(item)}, ",;")) {
          list.push_back(normal(item, word));
        }
      } else if (std::string value = text(item); !value.empty()) {
        list.push_back(std::move(value));
      }
    }
    *field = std::move(list);
  }

  void read(const Node& node, Variables* field) const {
    if (node.kind != Node::Kind::table) refuse_type(node, "a table", "write { NAME = \"value\" }");
    for (const Node& item : node.items) {
      if (item.key.empty() || contains(item.key, "="))
        item.refuse(fmt::format("{}: \"{}\" is not a name", key_.name, item.key));
      (*field)[item.key] = text(item);
    }
  }

  // Backends' settings have dots in their names, which TOML takes for tables.
  void read(const Node& node, Options* field, const std::string& prefix = {}) const {
    if (node.kind != Node::Kind::table) refuse_type(node, "a table", "write { name = \"value\" }");
    for (const Node& item : node.items) {
      if (item.kind == Node::Kind::table) {
        read(item, field, prefix + item.key + ".");
      } else if (item.is_scalar()) {
        (*field)[prefix + item.key] = {text(item)};
      } else {
        read(item, &(*field)[prefix + item.key]);
      }
    }
  }

  void read(const Node& node, const TableList& field) const {
    std::vector<Options> list;
    for (const Node& item : node.as_list()) {
      if (item.text == "...") {
        repeat(item, *field.tables, list);
      } else {
        list.push_back(table(item, *field.fields));
      }
    }
    *field.tables = std::move(list);
  }

  void read(const Node& node, TestStages* field) const {
    const std::string hint = "write a table for each stage, such as [test.stages.gpu]";
    if (node.kind != Node::Kind::table) refuse_type(node, "a table", hint);
    for (const Node& stage : node.items) {
      if (stage.kind != Node::Kind::table) refuse_type(stage, "a table of tables", hint);
      if (!wheel::is_valid_name(stage.key) || stage.key == main_stage) {
        stage.refuse(fmt::format("\"{}\" cannot be the name of a test stage", stage.key),
                     "use letters, digits and hyphens; \"main\" stands for [test] itself");
      }
      const std::vector<Key> keys = keys_of((*field)[stage.key]);
      for (const Node& item : stage.items) read_stage_key(item, keys);
    }
  }

 private:
  void read_stage_key(const Node& item, const std::vector<Key>& keys) const {
    Strings known;
    for (const Key& key : keys) {
      known.emplace_back(key.name_in_section());
      if (known.back() != item.key) continue;
      std::visit([&](const auto& field) { Reader(key, placeholders_).read(item, field); },
                 key.field);
      return;
    }
    item.refuse(fmt::format("a test stage has no key \"{}\"", item.key), suggest(item.key, known));
  }

  template <typename Item>
  void repeat(const Node& node, const std::vector<Item>& earlier, std::vector<Item>& list) const {
    list.insert(list.end(), earlier.begin(), earlier.end());
    std::size_t size = 0;
    for (const Item& item : list) size += size_of(item);
    if (size > largest_value)
      node.refuse(fmt::format("{} passes the limit of {} bytes", key_.name, largest_value));
  }

  Options table(const Node& node, const std::vector<TableField>& fields) const {
    Strings known;
    for (const TableField& field : fields) known.emplace_back(field.name);
    if (node.kind != Node::Kind::table)
      refuse_type(node, "a list of tables", "each may have " + join(known, ", "));
    Options values;
    for (const Node& item : node.items) {
      if (!has(known, item.key))
        item.refuse(fmt::format("{} has no field \"{}\"", key_.name, item.key),
                    suggest(item.key, known));
      read(item, &values[item.key]);
    }
    std::erase_if(values, [](const auto& item) { return item.second.empty(); });
    for (const TableField& field : fields) {
      if (field.required && !values.contains(std::string(field.name)))
        node.refuse(fmt::format("each of {} needs \"{}\"", key_.name, field.name));
    }
    return values;
  }

  bool boolean(const Node& node) const {
    const std::string value = node.is_scalar() ? text(node) : "";
    if (value != "true" && value != "false") refuse_type(node, "true or false");
    return value == "true";
  }

  [[noreturn]] void refuse(const Node& node, const Error& cause) const {
    node.refuse(fmt::format("{}: {}", key_.name, cause.what()), cause.hint());
  }

  [[noreturn]] void refuse_type(const Node& node, std::string_view wanted,
                                const std::string& hint = {}) const {
    const std::string found =
        node.is_scalar() ? '"' + node.text + '"' : std::string(node.kind_name());
    node.refuse(fmt::format("{} must be {}, not {}", key_.name, wanted, found), hint);
  }

  void check_placeholder(const Node& node, const std::string& name, const Strings& known) const {
    const std::string message = fmt::format("{}: there is no placeholder {{{}}}", key_.name, name);
    const auto hint = [&](const std::string& meant) {
      return fmt::format("did you mean {{{}}}? For the braces themselves, write {{{{{}}}}}", meant,
                         name);
    };
    if (const auto meant = misspelled_placeholder(name, known)) node.refuse(message, hint(*meant));
    // The same text is read once for each build.
    static std::set<std::string> warned;
    const auto meant = similar_placeholder(name, known);
    if (meant && warned.insert(node.origin + message).second)
      warn(fmt::format("{}: {}\nhint: {}", node.origin, message, hint(*meant)));
  }

  std::string filled(const Node& node) const {
    if (contains(node.text, {"\0", 1}))
      node.refuse(fmt::format("{} holds a NUL character", key_.name));
    const Strings used = placeholders_in(node.text);
    if (used.empty()) return node.text;
    if (used.size() > most_placeholders)
      node.refuse(
          fmt::format("{} passes the limit of {} placeholders", key_.name, most_placeholders));
    Strings known = path_placeholders();
    for (const auto& [name, value] : placeholders_) known.push_back(name);
    for (const std::string& name : used) check_placeholder(node, name, known);
    return fill(node.text, placeholders_,
                key_.form == Form::command ? Syntax::shell : Syntax::plain);
  }

  std::string normal(const Node& node, const std::string& value) const {
    try {
      const std::string sample = with_sample_versions(value);
      const std::string spelling = normal_spelling(key_.form, sample);
      return sample == value ? spelling : value;
    } catch (const Error& error) {
      refuse(node, error);
    }
  }

  std::string text(const Node& node) const {
    const bool must_be_text =
        key_.form == Form::command || key_.form == Form::requirement ||
        (key_.form == Form::text && std::holds_alternative<Strings*>(key_.field));
    if (!node.is_scalar() || (must_be_text && node.kind != Node::Kind::text))
      refuse_type(node, "text in quotes");
    return normal(node, filled(node));
  }

  const Key& key_;
  const Variables& placeholders_;
};

[[noreturn]] void refuse_key(const Node& node, const std::string& name, const Strings& others) {
  Build any;
  Strings siblings;
  Strings sections = others;
  const std::string leaf = replace_all(split(name, ".").back(), "_", "-");
  std::string elsewhere = has({"python", "platform", "accelerator"}, leaf) ? "matrix." + leaf : "";
  for (const Key& key : keys_of(any)) {
    const std::string_view section = key.section();
    const std::string_view rest = key.name_in_section();
    if (!has(sections, section)) sections.emplace_back(section);
    if (name.starts_with(fmt::format("{}.", section))) siblings.emplace_back(rest);
    if (elsewhere.empty() && (rest == leaf || replace_all(key.name, ".", "-") == leaf))
      elsewhere = key.name;
  }
  const Strings& near = siblings.empty() ? sections : siblings;
  const std::string word = siblings.empty() ? split(name, ".").front() : leaf;
  const bool moved = !elsewhere.empty() && !closest(word, near);
  node.refuse(fmt::format("unknown key \"{}\"", name),
              moved ? fmt::format("did you mean {}?", elsewhere) : suggest(word, near));
}

}  // namespace

Settings::Settings(Build& build)
    : id_(build.id), keys_(keys_of(build)), placeholders_(build.id.axes()) {
  placeholders_.insert({{"id", build.id.text()},
                        {"accelerator", build.accelerator().name()},
                        {"accelerator-tag", build.accelerator().tag()},
                        {"arch", name_of(build.target().arch)}});
}

void Settings::apply(const Node& table, const Strings& others) {
  for (const Node& section : table.items) {
    if (has(others, section.key)) continue;
    const bool known = std::ranges::count(keys_, section.key, &Key::section) > 0;
    if (!known) refuse_key(section, section.key.empty() ? " " : section.key, others);
    if (section.kind != Node::Kind::table) {
      section.refuse(fmt::format("{} must be a table, not {}", section.key, section.kind_name()),
                     fmt::format("write [{}]", section.key));
    }
    for (const Node& item : section.items) set(section.key + "." + item.key, item);
  }
}

void Settings::set(const std::string& name, const Node& value) {
  for (const Key& key : keys_) {
    if (key.name != name) continue;
    std::visit([&](const auto& field) { Reader(key, placeholders_).read(value, field); },
               key.field);
    origins_[name] = value.origin;
    return;
  }
  refuse_key(value, name, {});
}

void Settings::refuse(const Strings& keys, const std::string& message,
                      const std::string& hint) const {
  for (const std::string& key : keys) {
    if (origins_.contains(key))
      Node{.origin = origins_.at(key)}.refuse(fmt::format("{}: {}", id_.text(), message), hint);
  }
  Node{.origin = id_.text()}.refuse(message, hint);
}

}  // namespace felloe::recipe
