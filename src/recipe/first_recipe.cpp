#include "recipe/first_recipe.hpp"

#include <algorithm>

#include "base/file.hpp"
#include "base/glob.hpp"
#include "recipe/choose.hpp"
#include "recipe/recipe_text.hpp"
#include "recipe/shared_settings.hpp"
#include "recipe/torch.hpp"

namespace felloe::recipe {
namespace {

constexpr std::string_view heading = "# `felloe reference keys` lists every key.\n";
constexpr std::string_view default_test =
    "# Beside any command, felloe loads every binary, module and entry point.\n"
    "[test]\n# requires = [\"pytest\"]\n# command = \"pytest {project}/tests\"\n";

constexpr std::string_view publish_table =
    "\n[publish]\nrepository = \"pypi\"\ntags = [\"v*\"]  # `felloe publish` takes only such a "
    "tag's build\n";

std::string comment(std::string_view start, const std::string& text) {
  std::string lines;
  for (std::string line : split_lines(text)) {
    std::erase_if(line, [](unsigned char c) { return std::iscntrl(c) != 0; });
    lines += fmt::format("# {}{}\n", lines.empty() ? start : "  ", line);
  }
  return lines;
}

std::string test_table(const fs::path& project) {
  std::string folder;
  for (const char* name : {"test", "tests"}) {
    if (!find_matches(project, std::string(name) + "/**/*test*.py").empty()) folder = name;
  }
  if (folder.empty()) return std::string(default_test);
  const fs::path file = project / "pyproject.toml";
  const Node pyproject = parse_toml(fs::exists(file) ? read_file(file) : "", file);
  std::string extras;
  for (const std::string name : {"testing", "tests", "test"}) {
    if (pyproject.find("project.optional-dependencies." + name) != nullptr)
      extras = fmt::format("extras = [\"{}\"]\n", name);
  }
  return fmt::format("[test]\nrequires = [\"pytest\"]\n{}command = \"pytest {{project}}/{}\"\n",
                     extras, folder);
}

void merge_into(Node& table, const Node& more) {
  for (const Node& item : more.items) {
    const auto present = std::ranges::find(table.items, item.key, &Node::key);
    if (present == table.items.end()) {
      table.items.push_back(item);
    } else if (item.kind == Node::Kind::table) {
      merge_into(*present, item);
    } else {
      *present = item;
    }
  }
}

bool has_build_hooks(const Node& table) {
  for (const char* key : {"build.before", "build.command", "repair.command", "environment.setup",
                          "environment.before-all", "source.folder"}) {
    if (table.find(key) != nullptr) return true;
  }
  const Node* whens = table.find("when");
  return whens != nullptr && std::ranges::any_of(whens->items, has_build_hooks);
}

}  // namespace

std::string translated_recipe(const cibuildwheel::Translation& translation) {
  std::string text = "# From cibuildwheel's settings, which are not read while this file exists.\n";
  text += heading;
  for (const cibuildwheel::Note& note : translation.notes)
    text += "#\n" + comment(note.blocks ? "TODO: " : "", note.message) + comment("  ", note.hint);
  Node recipe = translation.recipe;
  // A hook may run a script that the sdist rightly lacks.
  const bool has_hooks = has_build_hooks(recipe);
  if (has_hooks)
    text += "#\n# Add build.sdist = true once the build's commands need only what the sdist has.\n";
  if (!has_hooks) merge_into(recipe, parse_toml("build.sdist = true", "felloe init"));
  return text + "\n" + recipe_text(recipe) + std::string(publish_table);
}

std::string guessed_recipe(const fs::path& project, const std::vector<Build>& builds,
                           bool runs_own_tests) {
  std::vector<CellSettings> cells;
  cells.reserve(builds.size());
  for (const Build& build : builds) cells.push_back({build.id.python.name(), build.target().tag()});
  std::string text =
      fmt::format("{}\n{}", heading, recipe_text(recipe_from_cells(cells, "felloe init")));
  const std::optional<TorchRelease> torch = torch_for_project(project);
  const bool has_cuda = !find_matches(project, "**/*.cu").empty();
  if (has_cuda) {
    text += fmt::format("accelerator = [\"cuda{}\"]  # the project has CUDA sources\n",
                        torch ? torch->cuda : "12.9");
  }
  text += "\n[build]\nsdist = true  # the wheels are built from it, and released with it\n";
  if (has_cuda) text += "gpu-targets = [\"sm_80\", \"sm_90\", \"compute_90\"]\n";
  if (torch) {
    text += fmt::format("\n[torch]\nversion = \"{}\"  # the project builds against torch\n",
                        torch->version);
  }
  const EnvironmentKind kind = builds.at(0).environment.kind;
  if (rules_of_kind(kind).installs_tools) {
    text += "\n[environment]\npackages = []  # libraries and tools, from conda-forge\n\n";
  } else {
    text += fmt::format("\n[environment]\nkind = \"{}\"\n\n", kind);
  }
  return text + (runs_own_tests ? test_table(project) : std::string(default_test)) +
         std::string(publish_table);
}

std::string with_settings(const std::string& text, const Strings& settings) {
  if (settings.empty()) return text;
  Node recipe = parse_toml(text, "felloe init");
  for (const std::string& setting : settings)
    merge_into(recipe, parse_toml(setting, "felloe init"));
  std::erase_if(recipe.items, [](const Node& table) { return table.items.empty(); });
  std::string comments;
  for (const std::string& line : split_lines(text)) {
    if (!line.starts_with('#')) break;
    comments += line + "\n";
  }
  return comments + "\n" + recipe_text(recipe);
}

}  // namespace felloe::recipe
