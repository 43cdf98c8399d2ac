// Finishes the wheels of a build that makes several.
//
// A wheel that requires another takes libraries from it, and bundles no second copy. So the one
// that is required is finished first. Where the recipe gives them new versions, their requirements
// on each other follow.
#pragma once

#include "jobs/finish_job.hpp"

namespace felloe::jobs {

// The main wheel's output, with the other wheels among its further files.
FinishJob::Output finish_wheels(const FinishJob::Spec& spec, const FinishJob::Needs& needs,
                                const Resources& resources);

}  // namespace felloe::jobs
