#include "recipe/recipe.hpp"

#include "base/file.hpp"
#include "base/hash.hpp"
#include "recipe/project_facts.hpp"

namespace felloe::recipe {
namespace {

constexpr std::string_view recipe_format = "1";

// An empty table where there is no such file. Messages name it from the current folder.
Node read_toml(const fs::path& file) {
  if (!fs::exists(file)) return {};
  const fs::path relative = file.lexically_relative(fs::current_path());
  return parse_toml(read_file(file), relative.string().starts_with("..") ? file : relative);
}

// Turns each origin from "folder/FILE:12" into "FILE:12".
void drop_folder_from_origins(Node& node) {
  node.origin = fs::path(node.origin).filename().string();
  for (Node& item : node.items) drop_folder_from_origins(item);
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

// Null where the document is no recipe and holds none.
const Node* recipe_in(const Node& document, const fs::path& file, bool named_by_user) {
  if (const Node* inner = document.find("tool.felloe")) {
    if (inner->kind != Node::Kind::table) inner->refuse("tool.felloe must be a table");
    return inner;
  }
  if (file.filename() == "pyproject.toml") return nullptr;
  if (named_by_user && document.find("tool.cibuildwheel") != nullptr) return nullptr;
  return &document;
}

// Fills the recipe from cibuildwheel's settings, where there are any. `document` is that of `file`.
void translate(Recipe& recipe, const fs::path& project, const fs::path& file, const Node& document,
               cibuildwheel::Request request) {
  const Node* table = document.find("tool.cibuildwheel");
  request.variables = current_variables();
  std::erase_if(request.variables,
                [](const auto& item) { return !item.first.starts_with("CIBW_"); });
  if (table == nullptr && request.variables.empty()) return;
  if (table != nullptr) {
    request.table = *table;
    // `felloe init` copies notes into a recipe, where an unpacked sdist's folder would mean
    // nothing.
    drop_folder_from_origins(request.table);
    recipe.file = file;
  }
  const fs::path pyproject_file = project / "pyproject.toml";
  const Node pyproject = file == pyproject_file ? document : read_toml(pyproject_file);
  request.groups = pyproject.find("dependency-groups");
  request.project = project;
  request.requires_python = read_requires_python(project, pyproject);
  const ProjectFacts facts = read_project_facts(project);
  request.uses_rust = facts.uses_rust;
  request.enables_fortran = facts.enables_fortran;
  for (const Node& setting : recipe.overrides) {
    // A kind that does not exist is reported when the setting is applied.
    if (const Node* kind = setting.find("environment.kind"))
      request.kind = find_named<EnvironmentKind>(to_lower(kind->text));
    if (const Node* fortran = setting.find("environment.fortran"))
      request.enables_fortran = fortran->text == "true";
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
  Node document;  // after the loop, that of the last candidate
  for (const fs::path& file : candidates) {
    document = read_toml(file);
    const Node* root = fs::exists(file) ? recipe_in(document, file, config.has_value()) : nullptr;
    if (root == nullptr) continue;
    if (!recipe.file.empty())
      root->refuse(fmt::format("there is a recipe here and in {}", recipe.file),
                   "keep one of them");
    recipe = {file, file.parent_path(), *root};
  }
  if (const Node* format = recipe.root.find("format");
      format != nullptr && format->text != recipe_format) {
    format->refuse(fmt::format("this felloe reads recipes of format {}, not \"{}\"", recipe_format,
                               format->text),
                   "upgrade felloe");
  }
  for (const std::string& setting : settings) recipe.overrides.push_back(parse_setting(setting));
  if (recipe.file.empty())
    translate(recipe, project, candidates.back(), document, std::move(request));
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
