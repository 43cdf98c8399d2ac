// The end of a run, for people.
#pragma once

#include "pipeline/run.hpp"

namespace felloe::pipeline {

// One row for each build.
std::string result_table(const Run& run);

// The warnings, then each failure with the lines of its log that matter and a way to rerun it.
std::string describe_troubles(const Run& run);
std::string describe_failure(const Run& run, std::size_t job);

// Where the wheels are, and what is not as one would assume.
std::string closing_words(const Run& run, const fs::path& output);

ExitCode exit_code(const Run& run);

}  // namespace felloe::pipeline
