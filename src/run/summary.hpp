// The end of a run, for people.
#pragma once

#include "base/error.hpp"
#include "run/run.hpp"

namespace felloe::run {

// Shows the warnings and failures, a table or with `json` the run's record, and where the wheels
// are, unless `output` is empty. Returns the exit code that suits the run.
ExitCode show_run(const Run& run, const Reports& reports, const fs::path& output, bool json);

// With the lines of its log that matter.
std::string describe_failure(const Run& run, std::size_t job);

}  // namespace felloe::run
