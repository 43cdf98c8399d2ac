// Runs the jobs of a run on this machine, each in a process of its own.
#pragma once

#include "engine/scheduler.hpp"
#include "run/run.hpp"

namespace felloe::run {

struct Execution {
  unsigned cores = 1;
  bool fail_fast = false;
  bool explain = false, show_logs = false;
  std::function<void(std::size_t job, Json& placement)> prepare;  // may be empty
  std::function<void()> changed;                                  // likewise; after each event
};

// Runs the wanted jobs that have no outcome yet, and shows their progress.
void run_here(Run& run, const Execution& execution);

// The same with no progress shown. The options that belong to the run are filled in, and so are the
// hooks that make up keys.
void schedule(Run& run, engine::RunOptions options, engine::Hooks hooks = {});

}  // namespace felloe::run
