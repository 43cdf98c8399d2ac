#include "recipe/recipe.hpp"

#include "base/file.hpp"
#include "base/hash.hpp"
#include "recipe/project_facts.hpp"

namespace felloe::recipe {
namespace {

constexpr std::string_view recipe_format = "1";

Node read_toml(const fs::path& file) {
  const fs::path near = file.lexically_relative(fs::current_path());
  return parse_toml(read_file(file), near.string().starts_with("..") ? file : near);
}

void set_origin(Node& node, const std::string& origin) {
  node.origin = origin;
  for (Node& item : node.items) set_origin(item, origin);
}

// The value is TOML where it starts like a list, a table or quoted text, and else plain text.
Node parse_setting(const std::string& setting) {
  const auto parts = split_once(setting, "=");
  if (!parts || trim(parts->first).empty()) {
    throw Error(fmt::format("--set {} has no key or no value", setting), "write --set KEY=VALUE",
                ExitCode::usage);
  }
  const std::string origin = fmt::format("--set {}", parts->first);
  Node value{.kind = Node::Kind::text, .text = std::string(parts->second)};
  if (value.text.find_first_of("[{\"'") == 0) {
    try {
      value = Node(parse_toml("value = " + value.text, origin).items.at(0));
    } catch (const Error&) {
      // A command may start so, too.
      if (value.text.starts_with("[\"") || value.text.starts_with("['")) throw;
    }
  }
  Node table = parse_toml(fmt::format("{} = 0", parts->first), origin);
  Node* leaf = &table;
  while (!leaf->items.empty()) leaf = &leaf->items.front();
  value.key = leaf->key;
  *leaf = value;
  set_origin(table, origin);
  return table;
}

void hash_without_recipe(Sha256& hash, const Node& node, const std::string& path) {
  if (path == "/tool/felloe" || path == "/tool/cibuildwheel") return;
  if (path != "/tool") hash.field(path).field(node.kind_name()).field(node.text);
  for (const Node& item : node.items) hash_without_recipe(hash, item, path + "/" + item.key);
}

void translate(Recipe& recipe, const fs::path& project, const fs::path& file,
               cibuildwheel::Request request) {
  // The notes go into a recipe, where the place of an unpacked sdist would mean nothing.
  const Node document = parse_toml(fs::exists(file) ? read_file(file) : "", file.filename());
  const Node* table = document.find("tool.cibuildwheel");
  request.variables = current_variables();
  std::erase_if(request.variables,
                [](const auto& item) { return !item.first.starts_with("CIBW_"); });
  if (table == nullptr && request.variables.empty()) return;
  if (table != nullptr) {
    request.table = *table;
    recipe.file = file;
  }
  const Node pyproject =
      fs::exists(project / "pyproject.toml") ? read_toml(project / "pyproject.toml") : Node{};
  request.groups = pyproject.find("dependency-groups");
  request.project = project;
  const ProjectFacts facts = read_project_facts(project);
  request.requires_python = facts.requires_python;
  request.fortran = facts.mentions_fortran;
  for (const Node& setting : recipe.overrides) {
    if (const Node* kind = setting.find("environment.kind")) request.kind = kind->text;
  }
  recipe.root = recipe.translation.emplace(cibuildwheel::translate(request)).recipe;
}

}  // namespace

fs::path Recipe::lock_file() const {
  return folder / (file.empty() || file.filename() == "pyproject.toml"
                       ? "felloe.lock"
                       : file.stem().string() + ".lock");
}

Recipe load_recipe(const fs::path& project, const std::optional<fs::path>& config,
                   const Strings& settings, cibuildwheel::Request request) {
  Recipe recipe{.folder = project};
  if (config && !fs::is_regular_file(*config)) {
    throw Error(fmt::format("--config {}: there is no such file", *config), "", ExitCode::usage);
  }
  const std::vector<fs::path> candidates =
      config ? std::vector{fs::canonical(fs::absolute(*config).parent_path()) / config->filename()}
             : std::vector{project / "felloe.toml", project / "pyproject.toml"};
  for (const fs::path& file : candidates) {
    if (!fs::exists(file)) continue;
    const Node document = read_toml(file);
    const Node* inner = document.find("tool.felloe");
    if (inner == nullptr && (file.filename() == "pyproject.toml" ||
                             (config && document.find("tool.cibuildwheel") != nullptr)))
      continue;
    const Node& root = inner != nullptr ? *inner : document;
    if (root.kind != Node::Kind::table) root.refuse("tool.felloe must be a table");
    if (!recipe.file.empty())
      root.refuse(fmt::format("there is a recipe here and in {}", recipe.file), "keep one of them");
    recipe = {file, file.parent_path(), root};
  }
  if (const Node* format = recipe.root.find("format");
      format != nullptr && format->text != recipe_format) {
    format->refuse(fmt::format("this felloe reads recipes of format {}, not \"{}\"", recipe_format,
                               format->text),
                   "upgrade felloe");
  }
  for (const std::string& setting : settings) recipe.overrides.push_back(parse_setting(setting));
  if (recipe.file.empty()) translate(recipe, project, candidates.back(), std::move(request));
  return recipe;
}

std::string pyproject_without_recipe(std::string_view text) {
  Sha256 hash;
  try {
    hash_without_recipe(hash, parse_toml(text, "pyproject.toml"), "");
  } catch (const Error&) {
    hash.field(text);  // the backend will say what is wrong with it
  }
  return hash.finish().hex();
}

}  // namespace felloe::recipe
