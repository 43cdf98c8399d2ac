#include "toolchain/cargo_settings.hpp"

#include <algorithm>

#include "base/file.hpp"
#include "base/json.hpp"
#include "recipe/node.hpp"

namespace felloe::toolchain {
namespace {

using recipe::Node;

// `registry.token` is not among them: it serves only to publish on crates.io.
bool is_passed_on(const std::string& variable) {
  static const Strings patterns = split_words(
      "CARGO_REGISTRIES_* CARGO_REGISTRY_GLOBAL_CREDENTIAL_PROVIDERS CARGO_CREDENTIAL_ALIAS_* "
      "CARGO_HTTP_* CARGO_NET_*");
  return glob_match_any(patterns, variable);
}

// cargo prefers the older name, which has no ending.
fs::path find_file(const fs::path& folder, const std::string& name) {
  for (const fs::path& file : {folder / name, folder / (name + ".toml")}) {
    std::error_code unreadable;
    if (fs::is_regular_file(file, unreadable)) return file;
  }
  return {};
}

Node read_table(const fs::path& file) {
  return file.empty() ? Node{} : recipe::parse_toml(read_file(file), file.string());
}

// A relative path counts from the folder that holds `.cargo`.
fs::path path_in(const fs::path& file, const std::string& text) {
  return (file.parent_path().parent_path() / text).lexically_normal();
}

// The key `a.b-c` is also the variable CARGO_A_B_C.
void add_as_variables(const Node& node, const std::string& name, const fs::path& file,
                      Variables& variables) {
  if (node.kind == Node::Kind::table) {
    for (const Node& item : node.items)
      add_as_variables(item, name + "_" + to_upper(replace_all(item.key, "-", "_")), file,
                       variables);
    return;
  }
  if (!is_passed_on(name)) return;
  Strings words;
  for (const Node& item : node.as_list()) words.push_back(item.text);
  const std::string value = join(words, " ");
  variables[name] = name == "CARGO_HTTP_CAINFO" ? path_in(file, value).string() : value;
}

// A JSON string is a TOML string too.
void add_sources(const Node& sources, CargoSettings& settings) {
  for (const Node& source : sources.items) {
    settings.sources += fmt::format("[source.{}]\n", compact_json(source.key));
    for (const Node& item : source.items) {
      const bool is_folder = item.key == "directory" || item.key == "local-registry";
      const std::string value = is_folder ? path_in(settings.file, item.text).string() : item.text;
      if (is_folder) settings.local_sources.emplace_back(value);
      settings.sources += fmt::format("{} = {}\n", compact_json(item.key), compact_json(value));
    }
  }
}

fs::path cargo_home(const Variables& variables) {
  if (variables.contains("CARGO_HOME") && !variables.at("CARGO_HOME").empty())
    return fs::absolute(variables.at("CARGO_HOME"));
  return variables.contains("HOME") ? fs::path(variables.at("HOME")) / ".cargo" : fs::path();
}

}  // namespace

CargoSettings read_cargo_settings(const Variables& variables) {
  CargoSettings settings;
  if (const fs::path home = cargo_home(variables); !home.empty()) {
    settings.file = find_file(home, "config");
    const Node table = read_table(settings.file);
    if (const Node* sources = table.find("source")) add_sources(*sources, settings);
    add_as_variables(table, "CARGO", settings.file, settings.variables);
    const fs::path credentials = find_file(home, "credentials");
    add_as_variables(read_table(credentials), "CARGO", credentials, settings.variables);
  }
  for (const auto& [name, value] : variables) {
    if (is_passed_on(name)) settings.variables[name] = value;
  }
  return settings;
}

std::vector<fs::path> intruding_cargo_files(const fs::path& folder) {
  static const Strings harmless = split_words(
      "source registries registry credential-alias http net alias term cargo-new install doc");
  const auto is_harmless = [](const Node& table) { return has(harmless, table.key); };
  std::vector<fs::path> files;
  for (fs::path above = folder; above.has_relative_path();) {
    above = above.parent_path();
    const fs::path file = find_file(above / ".cargo", "config");
    if (!std::ranges::all_of(read_table(file).items, is_harmless)) files.push_back(file);
  }
  return files;
}

}  // namespace felloe::toolchain
