// From the outcomes of jobs to the verdict on a build. Nothing here touches a file.
#pragma once

#include "run/run.hpp"

namespace felloe::run {

// Whether the build is over, and so is every other that has or may yet get the same wheel.
bool can_judge(const Run& run, std::size_t build);

// A wheel that several builds share must pass with all of them. The report names no file yet.
BuildReport judge(const Run& run, std::size_t build);

}  // namespace felloe::run
