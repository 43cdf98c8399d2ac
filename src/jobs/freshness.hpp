// Whether what a job read in place, outside its key, is still what it was.
//
// felloe does not look into commands for the files that they read. A command can reach the user's
// files in two ways that felloe gives it: `{project}`, which is a copy that the key stands for, and
// `{recipe}`, which is the user's own folder. So a job with `{recipe}` anywhere in its spec watches
// that whole folder.
#pragma once

#include "base/system.hpp"
#include "engine/job.hpp"
#include "jobs/placement.hpp"

namespace felloe::jobs {

// Whether any text of a spec has one of these placeholders.
bool uses_placeholder(const Json& spec, const Strings& names);
bool reaches_recipe_folder(const Json& spec);
// Whether a text with `{recipe}` also has `..`. Then there is no folder that could be watched.
bool may_leave_recipe_folder(const Json& spec);

// A patch, a baseline or the like, as the recipe spells its name.
fs::path file_beside_recipe(const fs::path& recipe_folder, const std::string& name);
// The files beside the recipe whose digests are in a spec.
Variables keyed_files(const Json& spec);

// The digest that the observed thing has now.
std::string current_digest(const engine::Observation& observation, const Placement& placement,
                           const tools::Pins& pins);

// Call it once the job has ended. It completes the result's observations and takes their digests,
// and marks the result as not reusable where an input has changed since the job `began`.
void seal_observations(engine::Result& result, const Json& spec, std::int64_t began,
                       const Placement& placement, const tools::Pins& pins);

// A moment that no change from now on can appear to precede.
std::int64_t moment_before_now();

}  // namespace felloe::jobs
