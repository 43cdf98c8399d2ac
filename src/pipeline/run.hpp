// One run of a graph, from the jobs to what became of each build.
#pragma once

#include "pipeline/graph.hpp"

namespace felloe::pipeline {

// Where a build's source came from.
struct Origin {
  std::string commit, branch, url, digest;
  bool dirty = false;
};

struct BuildReport {
  // "passed", "pending", "untested", "stopped" (before there was a wheel), "failed",
  // "withheld" or "cancelled"; empty while it goes on.
  std::string result;
  std::string reason;  // why it is pending or failed
  std::string hint;
  std::optional<std::size_t> failed_job;
  fs::path wheel;   // below the output folder
  fs::path record;  // likewise
  std::string sha256, tag;
  std::uint64_t size = 0;
};

struct Run {
  std::string id;
  std::string project;
  std::string command;  // as one would type it, less what selects builds
  fs::path folder;      // of logs
  fs::path recipe_folder;
  double started = 0;
  Graph graph;
  std::vector<Origin> origins;  // one for each build
  std::vector<engine::Outcome> outcomes;
  std::vector<BuildReport> reports;

  std::string until = "test";  // the last step that is wanted
  std::string store;           // where the run is shared; may be empty
  fs::path output;
  bool on_slurm = false;
  bool rebuild = false;
  unsigned retries = 0;

  bool wanted(std::size_t job) const;
  bool is_over(std::size_t build) const;
  // Nothing where the build has no such job, or it is not wanted.
  const engine::Outcome* outcome(std::size_t build, const std::string& step) const;
  // Empty where there is none.
  std::string note(std::size_t build, const std::string& step, const std::string& name) const;
};

// Without the reports, which follow from the outcomes, and without signing commands.
Json to_json(const Run& run);
Run run_from_json(const Json& json);

// The file of a run's folder that holds it.
fs::path state_file(const fs::path& run_folder);

}  // namespace felloe::pipeline
