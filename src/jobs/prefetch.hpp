// Fills the cache with a compile job's Python and build requirements; see run/prefetcher.hpp.
#pragma once

#include "jobs/compile_job.hpp"
#include "jobs/placement.hpp"

namespace felloe::jobs {

void prefetch(const CompileJob::Spec& spec, const Placement& placement);

}  // namespace felloe::jobs
