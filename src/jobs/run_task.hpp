// The process of one job. Only here do a task's JSON and a job's types meet.
#pragma once

#include "engine/job.hpp"

namespace felloe::jobs {

// Runs the task in this process, or in its container. A failure is in the outcome, not thrown.
engine::Outcome run_task(const engine::Task& task);

}  // namespace felloe::jobs
