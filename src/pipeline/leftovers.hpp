// What a compile job leaves outside its wheel, gathered before its folder goes.
#pragma once

#include "pipeline/workspace.hpp"

namespace felloe::pipeline {

// The tree "libraries": those that the wheel needs and that were built or installed in the job's
// folder, and whatever `repair.include` names there. `searched` are the linker's folders.
void keep_libraries(Workspace& workspace, const environment::Environment& environment,
                    const fs::path& wheel, std::vector<fs::path> searched);

// What the compilers' wrappers put in place of a job's folder (data/toolchain/compiler.sh).
constexpr const char* recorded_work_folder = "/usr/src/felloe";

// The tree "sources": the files of the job's folder that debug information names, generated ones
// included. It comes after the libraries.
void keep_sources(Workspace& workspace, const environment::Environment& environment,
                  const fs::path& wheel);

// The tree "extras": the files of `build.outputs`.
void keep_extras(Workspace& workspace, const environment::Environment& environment);

}  // namespace felloe::pipeline
