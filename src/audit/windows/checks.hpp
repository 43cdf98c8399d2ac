// What is wrong with a Windows wheel however its DLLs are laid out. Audit and repair share it.
#pragma once

#include "audit/windows/graph.hpp"

namespace felloe::audit::windows {

// With the graph's own findings. A repair refuses a wheel that has one of the level `error`.
Findings check(const Graph& graph);

// Of the files that the wheel has or would bundle. Malformed code throws if `strict`, and is
// otherwise a finding.
std::vector<GpuFile> gpu_files(const Graph& graph, bool strict, Findings& findings);

}  // namespace felloe::audit::windows
