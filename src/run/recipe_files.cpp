#include "run/recipe_files.hpp"

#include <set>

#include "jobs/prepared_source.hpp"
#include "recipe/placeholders.hpp"

namespace felloe::run {

namespace {

// Mostly the source's snapshot holds the recipe's folder. Otherwise that gets one of its own.
SourceState& state_with_recipe(Project& project, const recipe::Build& build) {
  const fs::path& folder = project.recipe().folder;
  SourceState& state = project.state(build.source);
  if (is_inside(folder, state.snapshot->root())) return state;
  return project.state({.folder = folder.string()});
}

}  // namespace

RecipeFiles::RecipeFiles(Project& project, const recipe::Build& build)
    : recipe_(project.recipe()), build_(build), state_(state_with_recipe(project, build)) {}

std::string RecipeFiles::key() const {
  const source::Snapshot& snapshot = *state_.snapshot;
  const fs::path from_project =
      recipe_.folder.lexically_relative(snapshot.root() / snapshot.project());
  return snapshot.files_key({from_project.generic_string()});
}

std::string RecipeFiles::save() const {
  std::set<fs::path> private_files{recipe_.file};
  for (const std::string& key : {build_.sign.key, build_.authenticode.key})
    private_files.insert(recipe::recipe_path(recipe_.folder, key).lexically_normal());

  store::Tree files;
  for (const auto& [name, entry] : store::load_tree(state_.saved_tree())) {
    const fs::path path = state_.snapshot->root() / name;
    if (!is_inside(path, recipe_.folder) || jobs::is_in_repository_folder(name) ||
        private_files.contains(path))
      continue;
    files[path.lexically_relative(recipe_.folder).generic_string()] = entry;
  }
  return store::save_tree(files);
}

}  // namespace felloe::run
