// Everything outside the recipe that can change what a job gives.
#pragma once

#include "run/graph.hpp"
#include "run/project.hpp"
#include "tools/pins.hpp"

namespace felloe::run {

// Adds digests of the source, of passed variables and of named files to each job's spec, and gives
// the job its placement. With `tests_alone`, only the jobs that test an existing wheel get inputs.
void add_inputs(Graph& graph, Project& project, const tools::PinSources& pins, bool tests_alone);

// Stands for a build's tests, once their inputs have been added: their settings and the files that
// they can read, but neither the machine nor the Python that they run on.
std::string test_digest(const Graph& graph, std::size_t build, Project& project);

// Notes in a test job's spec what this machine can test. Other jobs stay as they are.
void add_machine_inputs(engine::Job& job);

// The words for a field of a spec in `--explain`, such as "build.hardening" or "the source".
std::string name_input(const std::string& path);

}  // namespace felloe::run
