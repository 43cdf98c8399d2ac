// Everything outside the recipe that can change what a job gives.
#pragma once

#include "pipeline/graph.hpp"
#include "tools/pins.hpp"

namespace felloe::pipeline {

// Adds the source, passed variables and named files to each job's inputs, and to its spec what it
// needs to find them.
void add_inputs(Graph& graph, Project& project, const tools::PinSources& pins, bool tests_alone);

// What this machine can test. A job that runs elsewhere gets these again there.
void add_machine_inputs(engine::Job& job, const recipe::Build& build);

tools::PinSources pin_sources(const Variables& spec);

// The names under which a job reports what it observed, and the value of such a name now.
std::string observed_path(const fs::path& path);
std::string observed_pins(const std::string& request);
std::string observe(const tools::Pins& pins, const std::string& name);

// The file of a requirement such as "-r FILE".
std::optional<std::string> requirements_file(std::string_view requirement);

}  // namespace felloe::pipeline
