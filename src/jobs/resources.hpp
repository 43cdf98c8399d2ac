// What the process of a job lends to its `run` function, and what several jobs do with that.
#pragma once

#include <set>

#include "engine/job.hpp"
#include "environment/environment.hpp"
#include "jobs/placement.hpp"
#include "jobs/setup.hpp"
#include "jobs/workspace.hpp"
#include "store/tree.hpp"

namespace felloe::jobs {

// What a job has to say beside its output. It is kept even where the job fails.
struct Journal {
  Strings warnings;
  Facts facts;
  // Files and folders of this machine that turned out to be inputs.
  std::set<engine::Observation> observed;
  Strings not_reusable;  // as in engine::Result
};

struct Resources {
  const Placement& placement;
  const engine::Attempt& attempt;
  Workspace& workspace;
  tools::Provisioner& provisioner;
  Journal& journal;
};

// How many compiles of `each` bytes a job may run at once. It has the same share of the memory as
// it has of the cores, and always runs one.
unsigned compiles_that_fit(std::uint64_t memory, std::uint64_t each, unsigned cores,
                           unsigned all_cores);

// `prefix` is that of the dependencies, or empty.
environment::Request environment_request(const Setup& setup, const Resources& resources,
                                         const fs::path& prefix = {});

// Copies as much of the source into the workspace as `source` selects.
void check_out_source(const SourceInput& source, const Resources& resources);

// What an earlier job copied into a lasting workspace.
std::optional<store::Tree> source_in(const Workspace& workspace);

// A file that the recipe names: the project's, else the one beside the recipe.
fs::path find_named_file(const std::string& expanded_name, const Resources& resources);

}  // namespace felloe::jobs
