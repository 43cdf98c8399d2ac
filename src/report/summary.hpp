// What the pages say about a run: its record, and what the wheels and their records add.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/records.hpp"

namespace felloe::report {

struct Share {
  std::string name;
  std::uint64_t bytes = 0;
};

struct FindingSummary {
  std::string level, rule, path, message;
};

// A wheel, an sdist or an artifact.
struct FileSummary {
  std::string path;  // below the output folder
  std::string sha256;
  std::uint64_t size = 0;
  std::string
      signature;  // "signed", "unsigned", or "other file" where the statement is not its own
  Strings requirements;
};

struct TestSummary {
  std::string name;
  Verdict result = Verdict::running;
  std::string where;
};

struct BuildSummary {
  std::string id, python, variant;
  Verdict result = Verdict::running;
  std::string error;
  double seconds = 0;
  std::string wheel;           // below the output folder; empty where there is none
  std::string runtime;         // of its test
  std::uint64_t size = 0;      // 0 where the wheel is no longer there
  std::vector<Share> parts;    // the largest binaries and then the rest, as the archive holds them
  std::vector<Share> targets;  // GPU code, as the binaries hold it
  Strings remarks;             // why it waits, and its warnings
  std::vector<FindingSummary> findings;  // gravest first
  std::vector<FileSummary> files;
  std::vector<TestSummary> tests;
  Strings changes;  // since the last release; empty where the recipe names none
};

// The answer of the publishing gate.
struct SignOff {
  Strings objections, warnings;
  Strings places;  // that the recipe publishes to
};

struct RunSummary {
  std::string project, felloe, started;
  double seconds = 0;
  std::vector<BuildSummary> builds;
  std::vector<JobEntry> jobs;
  std::string source;  // such as "commit 1a2b3c4d5e6f, tag v1.0"
  std::optional<SignOff> sign_off;

  // "3 passed, 1 failed"
  std::string outcome() const;
  // "5 of 8 jobs", and "93% of 120 compiles" or "not used".
  std::string reused_jobs() const;
  std::string compiler_cache() const;
  // The job that ended last and those that it had to wait for, as far as they ran, in their order.
  std::vector<JobEntry> critical_path() const;
  // Of all jobs, the slowest first. Each source is followed by the name of its job.
  std::vector<CompileTime> slowest_compiles() const;
};

// "glibc 2.28, GLIBCXX_3.4.24", from what a test recorded.
std::string runtime_text(const RuntimeFacts& runtime);

// The scan's findings for a build, in the form of `felloe scan --json`. In both of these, `folder`
// is the output folder of `felloe build`.
Json findings_of(const BuildEntry& build, const fs::path& folder);
RunSummary summarize_run(const fs::path& folder);

}  // namespace felloe::report
