// Where the jobs of a run are run: on this machine, or through Slurm.
#pragma once

#include <functional>

#include "engine/scheduler.hpp"
#include "pipeline/run.hpp"

namespace felloe::pipeline {

struct Execution {
  unsigned cores = 1;
  bool fail_fast = false;
  bool explain = false, show_logs = false;
  std::function<void(std::size_t job, Variables& spec)> prepare;  // may be empty
  std::function<void()> changed;                                  // likewise; after each event
};

// Runs the wanted jobs that have no outcome yet.
void run_here(Run& run, const Execution& execution);

// Saves the run, and submits the jobs that have no kept result. Their specs must be complete.
void submit_to_slurm(Run& run);

enum class Follow { look, until_submitted, until_over };
// With `owned`, an interrupt cancels the run.
void follow_slurm(Run& run, const Execution& execution, Follow follow, bool owned);
void cancel_slurm(Run& run);

// The process of one Slurm job.
ExitCode run_slurm_job(const fs::path& run_folder, std::size_t index);

}  // namespace felloe::pipeline
