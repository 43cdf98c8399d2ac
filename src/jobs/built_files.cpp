#include "jobs/built_files.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/file_status.hpp"
#include "base/glob.hpp"
#include "store/tree.hpp"
#include "wheel/name.hpp"

namespace felloe::jobs {
namespace {

using environment::Environment;

std::vector<fs::path> wheels_in(const fs::path& folder) {
  std::vector<fs::path> wheels;
  for (const std::string& name : find_matches(folder, "*.whl")) wheels.push_back(folder / name);
  return wheels;
}

std::string distribution_of(const fs::path& wheel) {
  return wheel::normalize_name(split(wheel.filename().string(), "-").at(0));
}

std::string names_of_files(const std::vector<fs::path>& files) {
  Strings names;
  for (const fs::path& file : files) names.push_back(file.filename().string());
  return join(names, ", ");
}

// Each match, by its path below the nearest of the job's folders. `key` names the setting.
std::map<std::string, fs::path> find_built(const Strings& globs, std::string_view key,
                                           const Environment& environment,
                                           const Workspace& workspace) {
  std::map<std::string, fs::path> found;
  for (const std::string& glob : globs) {
    const fs::path pattern = (workspace.project() / environment.expand(glob)).lexically_normal();
    fs::path start = pattern.parent_path();
    for (const fs::path& known :
         {environment.request().prefix, workspace.folder(), workspace.folder() / "scratch",
          workspace.source(), workspace.project()}) {
      if (!known.empty() && is_inside(pattern, known)) start = known;
    }
    const Strings matches = find_matches(start, pattern.lexically_relative(start));
    if (matches.empty()) fail("{}: {} matches no file", key, glob);
    for (std::string match : matches) {
      const fs::path file = start / match;
      if (match.ends_with('/')) match.pop_back();
      found[match] = file;
    }
  }
  return found;
}

}  // namespace

BuiltWheels::BuiltWheels(const Workspace& workspace, const Strings& more_names)
    : workspace_(workspace), more_names_(more_names) {
  for (const fs::path& wheel : wheels_in(workspace.project() / "dist"))
    earlier_[wheel] = file_status(wheel)->signature();
}

std::vector<fs::path> BuiltWheels::new_wheels() const {
  std::vector<fs::path> wheels = wheels_in(workspace_.folder() / "output");
  if (wheels.empty()) wheels = wheels_in(workspace_.project() / "dist");
  std::erase_if(wheels, [&](const fs::path& wheel) {
    return earlier_.contains(wheel) && earlier_.at(wheel) == file_status(wheel)->signature();
  });
  return wheels;
}

std::vector<fs::path> BuiltWheels::all() const {
  std::vector<fs::path> rest = new_wheels();
  if (rest.empty())
    throw Error("the build made no wheel", "it must leave one in {output} or in dist");
  const std::string made = names_of_files(rest);

  std::vector<fs::path> wheels;
  for (const std::string& name : more_names_) {
    const auto found = std::ranges::find(rest, wheel::normalize_name(name), distribution_of);
    if (found == rest.end())
      fail("build.more-wheels: the build made no wheel of {}, only {}", name, made);
    wheels.push_back(*found);
    rest.erase(found);
  }
  if (rest.empty()) {
    throw Error("build.more-wheels names every wheel that the build made: " + made,
                "leave the main one out of that list");
  }
  if (rest.size() > 1) {
    throw Error("the build made more than one wheel: " + names_of_files(rest),
                "it must leave exactly one in {output} or in dist, beside those whose "
                "distributions build.more-wheels names");
  }
  wheels.insert(wheels.begin(), rest[0]);
  return wheels;
}

std::string keep_outputs(const Strings& globs, const Environment& environment,
                         const Workspace& workspace) {
  store::Tree tree;
  for (const auto& [name, file] : find_built(globs, "build.outputs", environment, workspace))
    store::add_following_links(tree, file, name);
  return tree.empty() ? "" : store::save_tree(tree);
}

FurtherFiles keep_artifacts(const Strings& globs, const Environment& environment,
                            const Workspace& workspace) {
  FurtherFiles artifacts;
  Variables paths;
  for (const auto& [path, file] : find_built(globs, "build.artifacts", environment, workspace)) {
    if (!fs::is_regular_file(file)) {
      throw Error(fmt::format("build.artifacts: {} is not a file", path),
                  "pack a folder into an archive in build.after");
    }
    if (path.ends_with(".whl")) {
      throw Error(fmt::format("build.artifacts: {} is a wheel, and would go out untested", path),
                  "leave it in {output}, and name it in build.more-wheels");
    }
    const auto [other, is_new] = paths.emplace(file.filename().string(), path);
    if (!is_new) fail("build.artifacts: {} and {} have the same name", other->second, path);
    artifacts.push_back({FileKind::artifact, StoredFile::of(file)});
  }
  return artifacts;
}

}  // namespace felloe::jobs
