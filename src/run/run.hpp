// One run of a graph, from the jobs to what became of each build.
#pragma once

#include "jobs/placement.hpp"
#include "run/graph.hpp"

namespace felloe::run {

// What delivering and recording need to know of a build. Its jobs' specs hold the rest.
struct RunBuild {
  BuildId id;
  std::string folder;  // inside the output folder; mostly empty
  Json settings;       // recipe::public_settings()
  recipe::Sign sign;
  recipe::SymbolDelivery symbols;
  Origin origin;
  std::string test_digest;      // see inputs.hpp
  std::string attempt;          // tells apart the runs that were given the same id
  bool must_be_signed = false;  // unlike `sign`, this goes with it to other machines

  static RunBuild of(const recipe::Build& build);
};
FELLOE_FIELDS(RunBuild, id, folder, settings, sign, symbols, origin, test_digest, attempt,
              must_be_signed)

struct BuildReport {
  Verdict verdict = Verdict::running;
  std::string reason;  // why it did not pass
  std::string hint;
  std::optional<std::size_t> failed_job;
  fs::path wheel;   // below the output folder
  fs::path record;  // likewise
  std::string sha256, tag;
  std::uint64_t size = 0;
  std::vector<FileRecord> files;  // that go with the wheel
};

// What the command line asked of a run.
struct RunSettings {
  Step until = Step::test;  // the last step that is wanted
  std::string store;        // where the run is shared; may be empty
  fs::path output;
  bool on_slurm = false;
  std::uint64_t most_slurm_jobs = 0;  // 0 for no limit
  bool rebuild = false;
  unsigned retries = 0;
};
FELLOE_FIELDS(RunSettings, until, store, output, on_slurm, most_slurm_jobs, rebuild, retries)

struct Run {
  std::string id;
  std::string project;
  std::string command;  // as one would type it, less what selects builds
  fs::path folder;      // of logs
  fs::path recipe_folder;
  double started = 0;
  RunSettings settings;
  std::vector<RunBuild> builds;
  Graph graph;
  std::vector<engine::Outcome> outcomes;  // one for each job

  bool wanted(std::size_t job) const { return graph.jobs[job].step <= settings.until; }
  bool is_over(std::size_t build) const;

  // The build's test jobs, as far as they are wanted.
  std::vector<std::size_t> tests_of(std::size_t build) const;
  // Null where the build has no such job, or it is not wanted.
  const engine::Outcome* outcome(std::size_t build, Step step) const;
  // The same for the job whose result the build goes on with, which may be another build's.
  const engine::Outcome* used_outcome(std::size_t build, Step step) const;

  // Nothing where that job has given none.
  template <typename Job>
  std::optional<typename Job::Output> output(std::size_t build) const {
    const engine::Outcome* used = used_outcome(build, Job::step);
    if (used == nullptr) return std::nullopt;
    return used->result.output.get<std::optional<typename Job::Output>>();
  }
};
FELLOE_FIELDS(Run, id, project, command, folder, recipe_folder, started, settings, builds, graph,
              outcomes)

// What became of each build of a run. They follow from its outcomes, so they are never stored.
using Reports = std::vector<BuildReport>;

jobs::Facts facts_of(const engine::Outcome& outcome);
// Of a scan or a test. It is `running` for one that has not ended with a verdict.
Verdict verdict_of(const engine::Outcome& outcome, Step step);

// The file of a run's folder that holds it, for `felloe status` and for Slurm's jobs.
fs::path state_file(const fs::path& run_folder);
void save_state(const Run& run);
Run load_state(const fs::path& run_folder);

}  // namespace felloe::run
