// Whether a wheel is complete, and is of the source that it was built from.
#pragma once

#include "jobs/resources.hpp"
#include "scan/scan.hpp"
#include "wheel/wheel.hpp"

namespace felloe::jobs {

scan::Findings findings_of(const source::Gaps& gaps);

// Packages that lost their __init__.py, and extension modules that were copied from the source.
// `project` is the project's folder in `tree`.
scan::Findings compare_with_source(const wheel::Wheel& wheel, const store::Tree& tree,
                                   const std::string& project);

// All of these, and what kept git from giving the commit's version. Call it after the build.
scan::Findings check_source(const wheel::Wheel& wheel, const SourceInput& source,
                            const Resources& resources);

}  // namespace felloe::jobs
