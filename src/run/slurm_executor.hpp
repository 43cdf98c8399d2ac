// Runs the jobs of a run through Slurm.
#pragma once

#include "base/error.hpp"
#include "run/local_executor.hpp"

namespace felloe::run {

// Finds the kept results, and saves the run for the nodes. Its jobs' placements must be complete.
void prepare_for_slurm(Run& run);

enum class Follow { look, until_submitted, until_over };

// Submits jobs as the queue has room, and takes their outcomes in. With `owned`, an interrupt
// cancels the run.
void follow_slurm(Run& run, const Execution& execution, Follow follow, bool owned);
void cancel_slurm(Run& run);

// The process of one Slurm job.
ExitCode run_slurm_job(const fs::path& run_folder, std::size_t index);

}  // namespace felloe::run
