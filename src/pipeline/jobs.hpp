// What each kind of job does. Each throws where it fails, and else fills the workspace's result.
#pragma once

#include "base/error.hpp"
#include "pipeline/workspace.hpp"

namespace felloe::pipeline {

// Installs or inspects the tools. Outputs: digests of all that it found.
void run_environment(Workspace& workspace);

// Trees: prefix. Outputs: entry (the prefix's name in the cache), folders.
void run_dependencies(Workspace& workspace);
// The prefix of a job's dependencies, put back from the store where it is gone.
fs::path restore_dependencies(Workspace& workspace);

// Trees: wheel, extras, and those that the outputs name. Outputs: wheel, folders, libraries
// (repair::BuiltLibraries), debug files (symbols::KeptDebugFiles).
void run_compile(Workspace& workspace);
// Hands the compile job's environment to the user.
void run_shell(Workspace& workspace);

// Trees: wheel, symbols, stubs, extras. Outputs: wheel, tag, c++.
void run_finish(Workspace& workspace);

// Notes: findings.
void run_scan(Workspace& workspace);

// Outputs: result ("passed" or "pending"), reason. Notes: runtime.
void run_test(Workspace& workspace);
// The name and the path of an entry of `test.data`.
std::pair<std::string, fs::path> data_folder(const std::string& entry,
                                             const fs::path& recipe_folder);

// Runs a task in this process, or in its container, and writes its answer.
ExitCode run_task(engine::Task task);

// Adds the numbers in ccache's log to the result's notes, as "HITS MISSES".
void note_ccache(Workspace& workspace);

}  // namespace felloe::pipeline
