// The finish job's part in a repair: where libraries come from, and what stands in for a driver.
#pragma once

#include "jobs/finish_job.hpp"
#include "jobs/resources.hpp"
#include "repair/repair.hpp"

namespace felloe::jobs {

// Also puts back the libraries that the build left, and installs the distributions of
// `repair.from-wheels`.
repair::RepairOptions prepare_repair(const FinishJob::Spec& spec, const FinishJob::Needs& needs,
                                     const wheel::Wheel& wheel,
                                     const environment::Environment& environment,
                                     const Resources& resources);

// Writes a stub of each driver library into `folder`, so that a machine with no GPU can still
// check that the wheel loads.
void make_driver_stubs(const repair::RepairResult& repaired, const repair::RepairOptions& options,
                       const FinishJob::Needs& needs, const environment::Environment& environment,
                       const fs::path& folder);

// Whether the binaries are to lose their debug information.
bool strips(const FinishJob::Spec& spec);

// For `repair.enabled = false`: the repair then edits nothing, and holds the wheel to its own tag.
void only_check(const wheel::Wheel& wheel, repair::RepairOptions& options);
repair::RepairResult repair_or_check(const FinishJob::Spec& spec, wheel::Wheel& wheel,
                                     const repair::RepairOptions& options);

}  // namespace felloe::jobs
