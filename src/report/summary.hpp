// What the pages say about a run: its record, and what the wheels and their records add.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/format.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace felloe::report {

struct Share {
  std::string name;
  std::uint64_t bytes = 0;
};

struct FindingSummary {
  std::string level, rule, path, message;
};

struct BuildSummary {
  std::string id, python, variant, result, error;
  double seconds = 0;
  std::string wheel;           // below the output folder; empty where there is none
  std::string runtime;         // of its test
  std::uint64_t size = 0;      // 0 where the wheel is no longer there
  std::vector<Share> parts;    // the largest binaries and then the rest, as the archive holds them
  std::vector<Share> targets;  // GPU code, as the binaries hold it
  Strings remarks;             // why it waits, and its warnings
  std::vector<FindingSummary> findings;  // gravest first
};

struct JobSummary {
  std::string name, step, result;
  double start = 0;
  double seconds = 0;
  std::uint64_t hits = 0;  // of ccache
  std::uint64_t misses = 0;
};

struct RunSummary {
  std::string project, felloe, started;
  double seconds = 0;
  std::vector<BuildSummary> builds;
  std::vector<JobSummary> jobs;

  // "3 passed, 1 failed"
  std::string outcome() const;
  // "5 of 8 jobs", and "93% of 120 compiles" or "not used".
  std::string reused_jobs() const;
  std::string compiler_cache() const;
};

// "glibc 2.28, GLIBCXX_3.4.24", from what a test recorded.
std::string runtime_text(const Json& runtime);

// `folder` is the output folder of `felloe build`.
RunSummary summarize_run(const fs::path& folder);

}  // namespace felloe::report
