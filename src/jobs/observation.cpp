#include "jobs/observation.hpp"

#include "store/cache.hpp"
#include "wrapper/used_paths.hpp"

namespace felloe::jobs {

namespace {

// These are too large to watch. The environment job watches the system's list of packages instead.
bool is_system_path(const fs::path& path) {
  return has({"/", "/tmp", "/usr/local"}, path.string()) || is_inside(path, "/lib") ||
         is_inside(path, "/lib64") || (is_inside(path, "/usr") && !is_inside(path, "/usr/local"));
}

// Only what is mounted can change; the rest is the image, which is known by its id.
std::optional<fs::path> outside_container(const fs::path& path, const Strings& mounts,
                                          const fs::path& recipe_folder) {
  for (const std::string& mount : mounts) {
    const Strings parts = split(replace_all(mount, "{recipe}", "."), ":");
    const fs::path outside = (recipe_folder / parts.at(0)).lexically_normal();
    const fs::path inside = parts.size() > 1 ? fs::path(parts[1]) : outside;
    if (is_inside(path, inside))
      return (outside / path.lexically_relative(inside)).lexically_normal();
  }
  if (is_inside(path, recipe_folder)) return path;
  return std::nullopt;
}

}  // namespace

void Observer::watch(const fs::path& path) const {
  std::optional<fs::path> watched = path.lexically_normal();
  if (resources_.workspace.holds(*watched)) return;
  // Pins stand for what is in the cache. But the recipe of an sdist or a clone lies there too.
  const fs::path& recipe_folder = resources_.placement.recipe_folder;
  const bool is_beside_recipe = is_inside(*watched, recipe_folder);
  if (is_inside(*watched, cache_root()) &&
      !(is_beside_recipe && is_inside(recipe_folder, cache_root())))
    return;
  if (resources_.placement.in_container())
    watched = outside_container(*watched, environment_.mounts, recipe_folder);
  if (watched && (is_beside_recipe || !is_system_path(*watched)))
    resources_.journal.observed.insert({engine::Observation::Kind::path, watched->string()});
}

void Observer::cannot_be_reused(const std::string& reason) const {
  Strings& reasons = resources_.journal.not_reusable;
  if (!has(reasons, reason)) reasons.push_back(mask_secrets(reason));
}

std::vector<fs::path> Observer::watch_compilers(const environment::Environment& environment) const {
  for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"}) {
    for (const fs::path& searched : environment::folders_in(environment.variables(), name))
      watch(searched);
  }

  using wrapper::Use;
  std::vector<fs::path> library_folders;
  std::set<fs::path> seen;
  const auto& sandbox = environment.sandbox();
  for (const auto& [use, named] : wrapper::read_used_paths(resources_.workspace.folder())) {
    const fs::path path = sandbox ? sandbox->real_path(named) : named;
    if (use != Use::made_library) watch(path);
    if (use == Use::input) continue;
    const fs::path folder = use == Use::library_folder ? path : path.parent_path();
    if (!is_system_path(folder) && seen.insert(folder).second) library_folders.push_back(folder);
  }
  return library_folders;
}

std::vector<fs::path> outside_folders(std::vector<fs::path> folders, const Workspace& workspace) {
  std::erase_if(folders, [&](const fs::path& folder) {
    return workspace.holds(folder) || is_inside(folder, cache_root());
  });
  return folders;
}

}  // namespace felloe::jobs
