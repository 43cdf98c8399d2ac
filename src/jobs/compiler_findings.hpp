// What a job's compilers did that the wheel's users would suffer from, by the wrappers' records.
#pragma once

#include "jobs/resources.hpp"
#include "scan/scan.hpp"

namespace felloe::wheel {
class Wheel;
}

namespace felloe::jobs {

// For the compile job: flags, extensions that failed, and a wheel with no binary.
scan::Findings judge_compiled_wheel(const wheel::Wheel& wheel,
                                    const environment::Environment& environment,
                                    const Resources& resources);

// For the dependencies: the flags of the libraries in the prefix.
scan::Findings judge_compiled_prefix(const environment::Environment& environment);

}  // namespace felloe::jobs
