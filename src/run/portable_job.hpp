// Taking a job to another machine. On the way, its placement names stored trees and no path.
#pragma once

#include "engine/job.hpp"
#include "jobs/placement.hpp"

namespace felloe::run {

// Whether another machine may have to run this job of a shared run.
bool may_run_elsewhere(const engine::Job& job);

// Stores the files that the job reads from this machine, in the cache.
void make_portable(engine::Job& job);

// The trees that a portable job needs.
Strings trees_of(const engine::Job& job);

// Gives a portable job a placement on this machine, once its trees are in the cache. The files
// beside its recipe go under `run_folder`.
void place_here(engine::Job& job, const fs::path& run_folder, bool offline);

// Stores the files beside the recipe that the job names, and returns their tree.
std::string save_recipe_files(const engine::Job& job, const jobs::Placement& placement);

}  // namespace felloe::run
