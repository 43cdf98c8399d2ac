#include "jobs/freshness.hpp"

#include <algorithm>

#include "base/file_status.hpp"
#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "jobs/job_types.hpp"
#include "recipe/placeholders.hpp"
#include "recipe/recipe.hpp"
#include "source/output_folder.hpp"
#include "store/file_hashes.hpp"
#include "store/signature.hpp"
#include "store/tree.hpp"

namespace felloe::jobs {

namespace {

using Kind = engine::Observation::Kind;

// A larger file beside the recipe is most likely data, and goes by its status.
constexpr std::uint64_t largest_hashed_file = 16 << 20;

// felloe's own files. The recipe reaches a job through its spec, and the lock file as pins.
store::Skip own_files(const Placement& placement) {
  return [&placement](const fs::path& path) {
    const bool is_recipe = path == placement.recipe_file && path.filename() != "pyproject.toml";
    return is_recipe || path == placement.pins.lock_file || source::is_felloe_output(path);
  };
}

// It goes by content, so that it holds for a fresh checkout of the same commit.
std::string recipe_folder_digest(const fs::path& folder, const Placement& placement) {
  store::FileHashes hashes(folder / "{recipe}");
  const auto describe = [&](const fs::path& file) {
    const FileStatus status = file_status(file).value_or(FileStatus{});
    if (status.size > largest_hashed_file) return status.signature();
    try {
      if (file == placement.recipe_file) return recipe::pyproject_without_recipe(read_file(file));
      return static_cast<char>(store::file_kind(file)) + hashes.digest(file);
    } catch (const std::exception&) {
      check_interrupt();
      return status.signature();  // a command cannot read it either
    }
  };
  std::string digest = store::digest_with(folder, describe, own_files(placement));
  hashes.save();
  return digest;
}

bool has_changed_since(const engine::Observation& observation, std::int64_t time,
                       const Placement& placement) {
  switch (observation.kind) {
    case Kind::path:
      return store::changed_since(observation.subject, time);
    case Kind::recipe_folder:
      return store::changed_since(observation.subject, time, own_files(placement));
    case Kind::checkout:
    case Kind::pins:
    case Kind::indexes:
    case Kind::constraints:
      break;
  }
  return false;
}

std::string changed_under_job(const fs::path& path) {
  return fmt::format("{} changed while the job last ran", path);
}

bool any_text(const Json& value, const std::function<bool(const std::string&)>& holds) {
  if (value.is_string()) return holds(value.text());
  if (value.is_array())
    return std::ranges::any_of(value, [&](const Json& item) { return any_text(item, holds); });
  return value.is_object() && std::ranges::any_of(value.items(), [&](const auto& member) {
           return any_text(member.second, holds);
         });
}

bool has_placeholder(const std::string& text, const Strings& names) {
  return std::ranges::any_of(recipe::placeholders_in(text),
                             [&](const std::string& used) { return has(names, used); });
}

// felloe reads these paths itself, and keys or watches each of them.
Json without_watched_paths(Json spec) {
  static const std::vector<std::pair<std::string, std::string>> watched{
      {"setup", "source"},   {"build", "inputs"},        {"test", "data"},
      {"repair", "include"}, {"repair", "library_path"}, {"scan", "baseline"}};
  for (const auto& [table, field] : watched) {
    if (spec.contains(table)) spec[table].erase(field);
  }
  return spec;
}

}  // namespace

bool uses_placeholder(const Json& spec, const Strings& names) {
  return any_text(spec, [&](const std::string& text) { return has_placeholder(text, names); });
}

bool reaches_recipe_folder(const Json& spec) {
  return uses_placeholder(without_watched_paths(spec), {"recipe"});
}

bool may_leave_recipe_folder(const Json& spec) {
  return any_text(without_watched_paths(spec), [](const std::string& text) {
    return has_placeholder(text, {"recipe"}) && has(split_lists({text}, "/\\\"';&|()<>=:`"), "..");
  });
}

fs::path file_beside_recipe(const fs::path& recipe_folder, const std::string& name) {
  return recipe_folder / replace_all(replace_all(name, "{recipe}/", ""), "{project}/", "");
}

Variables keyed_files(const Json& spec) {
  if (const auto setup = setup_of(spec)) return setup->files;
  return spec.get<ScanJob::Spec>().files;
}

std::string current_digest(const engine::Observation& observation, const Placement& placement,
                           const tools::Pins& pins) {
  switch (observation.kind) {
    case Kind::path:
      return store::signature_of(observation.subject);
    case Kind::recipe_folder:
      return recipe_folder_digest(observation.subject, placement);
    case Kind::checkout:
      return sha256(placement.recipe_folder.string()).hex();
    case Kind::pins:
      if (const auto chosen = pins.find(observation.subject))
        return sha256(join(*chosen, "\n")).hex();
      break;
    case Kind::indexes:
      return pins.sources().indexes;
    case Kind::constraints:
      return pins.sources().constraints;
  }
  return "";
}

void seal_observations(engine::Result& result, const Json& spec, std::int64_t began,
                       const Placement& placement, const tools::Pins& pins) {
  const std::string folder = placement.recipe_folder.string();
  std::vector<engine::Observation>& observed = result.observed;
  if (reaches_recipe_folder(spec)) observed.push_back({Kind::recipe_folder, folder});
  if (may_leave_recipe_folder(spec))
    result.not_reusable.emplace_back("it uses {recipe} with `..`, and so can read any file");
  // A path may have been spelled from the recipe's folder. Another checkout with the same key would
  // then mean another path.
  const auto is_path = [](const engine::Observation& each) {
    return each.kind == Kind::path || each.kind == Kind::recipe_folder;
  };
  if (std::ranges::any_of(observed, is_path))
    observed.insert(observed.begin(), {Kind::checkout, folder});

  // Each digest is taken first, so that a change right after it is noticed too.
  for (engine::Observation& observation : observed) {
    observation.digest = current_digest(observation, placement, pins);
    if (has_changed_since(observation, began, placement))
      result.not_reusable.push_back(changed_under_job(observation.subject));
  }
  // These were hashed when the run began, and the job read them later.
  for (const auto& [name, digest] : keyed_files(spec)) {
    const fs::path file = file_beside_recipe(placement.recipe_folder, name);
    if (store::content_digest(file) != digest || store::changed_since(file, began))
      result.not_reusable.push_back(changed_under_job(file));
  }
}

std::int64_t moment_before_now() {
  // File systems take their times from a clock that may lag by one tick of the kernel.
  constexpr std::int64_t longest_tick = one_second / 100;
  return time_now() - longest_tick;
}

}  // namespace felloe::jobs
