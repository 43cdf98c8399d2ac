// The jobs for a list of builds. Plans, dry runs and real runs are views of this one graph.
#pragma once

#include "engine/job.hpp"
#include "pipeline/project.hpp"

namespace felloe::pipeline {

// In their order: environment, dependencies, compile, finish, scan, test.
const Strings& steps();
// Also takes "build" and "repair".
std::string parse_step(const std::string& name);

struct Graph {
  std::vector<engine::Job> jobs;
  std::vector<recipe::Build> builds;
  // For each build, the index of its job of each step. Builds share the earliest ones.
  std::vector<std::map<std::string, std::size_t>> jobs_of;
  std::vector<std::size_t> owners;  // for each job, the first build that has it
};

// The jobs have no keyed inputs yet: only their settings, and the order among them.
Graph plan_graph(Project& project, const std::string& until);

// The earlier compile job whose wheel suits this one's Python too, as an abi3 wheel may.
std::optional<std::size_t> find_reusable_wheel(const std::vector<engine::Job>& jobs,
                                               const std::vector<engine::Outcome>& outcomes,
                                               std::size_t index);

// Whether Python of the version `python` can install a wheel of this name.
bool wheel_suits(const std::string& file_name, const std::string& python);

}  // namespace felloe::pipeline
