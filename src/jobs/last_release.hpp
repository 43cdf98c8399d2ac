// Compares a finished wheel with the release that `scan.last-release` names.
#pragma once

#include "jobs/resources.hpp"
#include "scan/scan.hpp"

namespace felloe::jobs {

struct Comparison {
  scan::Findings losses;
  Strings changes;  // for the report, each as a sentence
};

// Nothing where `release` is empty. A release that has no such wheel, as for a new Python, is a
// finding and no error.
Comparison compare_with_last_release(const std::string& release, const fs::path& wheel,
                                     const Resources& resources);

}  // namespace felloe::jobs
