// Views of a graph that run nothing.
#pragma once

#include "base/json.hpp"
#include "pipeline/graph.hpp"

namespace felloe::pipeline {

// The builds and the jobs; with `commands`, also what each job would do.
std::string plan_text(const Graph& graph, bool commands);
Json plan_json(const Graph& graph);

}  // namespace felloe::pipeline
