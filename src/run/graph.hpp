// The jobs for a list of builds. Plans, dry runs and real runs are views of this one graph.
#pragma once

#include "engine/job.hpp"
#include "recipe/build.hpp"

namespace felloe::run {

struct Graph {
  std::vector<engine::Job> jobs;
  // For each build, its jobs in the order of their steps. Builds share the earliest ones.
  std::vector<std::vector<std::size_t>> jobs_of;
  std::vector<std::size_t> owners;  // for each job, the first build that has it

  std::optional<std::size_t> find(std::size_t build, Step step, std::string_view stage = {}) const;
  // The main test, and then one for each stage.
  std::vector<std::size_t> tests_of(std::size_t build) const;
};
FELLOE_FIELDS(Graph, jobs, jobs_of, owners)

// Also takes "build" and "repair".
Step parse_step(const std::string& name);

// The specs hold only the recipe's settings so far; add_inputs() completes them.
Graph plan_graph(const std::vector<recipe::Build>& builds, Step until);

// For a compile job, the first earlier one whose wheel suits this job's Python too, as an abi3
// wheel may. Whether a project makes such wheels shows only once it has made one.
std::optional<std::size_t> find_reusable_wheel(const Graph& graph,
                                               const std::vector<engine::Outcome>& outcomes,
                                               std::size_t index);

}  // namespace felloe::run
