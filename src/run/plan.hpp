// Views of a graph that run nothing.
#pragma once

#include "base/json.hpp"
#include "run/graph.hpp"

namespace felloe::run {

// The builds and the jobs; with `commands`, also what each job would do.
std::string plan_text(const std::vector<recipe::Build>& builds, const Graph& graph, bool commands);
Json plan_json(const std::vector<recipe::Build>& builds, const Graph& graph);

}  // namespace felloe::run
