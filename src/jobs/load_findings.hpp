// What the outcomes of the load check mean for the wheel's users.
#pragma once

#include "jobs/load_plan.hpp"

namespace felloe::jobs {

// `outcomes` has one for each step. Without a test command, only the load check speaks for the
// wheel, so its packages must import whatever this machine lacks.
scan::Findings load_findings(const LoadPlan& plan, const std::vector<LoadOutcome>& outcomes,
                             bool has_command);

}  // namespace felloe::jobs
