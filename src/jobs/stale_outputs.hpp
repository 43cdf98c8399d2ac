// Cleaning a folder that an earlier build has used.
#pragma once

#include "jobs/workspace.hpp"
#include "model/interpreter.hpp"

namespace felloe::jobs {

// Removes what would put one Python's files into another's wheel, and keeps compiled objects.
void remove_stale_outputs(const Workspace& workspace, const Interpreter& python);

}  // namespace felloe::jobs
