#include "run/local_executor.hpp"

#include "base/hash.hpp"
#include "jobs/observation.hpp"
#include "report/progress.hpp"
#include "run/inputs.hpp"

namespace felloe::run {

namespace {

// A large folder is walked once for all the jobs that observed it, until a job has run.
class CurrentDigests {
 public:
  explicit CurrentDigests(tools::PinSources pins) : pins_(std::move(pins)) {}

  std::string of(const engine::Observation& observation) {
    const auto subject = std::pair(observation.kind, observation.subject);
    if (!known_.contains(subject)) known_[subject] = jobs::current_digest(observation, pins_);
    return known_[subject];
  }

  void forget() { known_.clear(); }

 private:
  tools::Pins pins_;
  std::map<std::pair<engine::Observation::Kind, std::string>, std::string> known_;
};

// All jobs of a run have the same. In a shared run none may be left that can run here.
tools::PinSources pin_sources(const Run& run) {
  const auto placement = run.graph.jobs.at(0).placement.get<std::optional<jobs::Placement>>();
  return placement ? placement->pins : tools::PinSources{};
}

}  // namespace

void schedule(Run& run, engine::RunOptions options, engine::Hooks hooks) {
  options.project = run.project;
  options.program = sha256_of_file(own_executable()).hex();
  options.retries = run.settings.retries;
  options.rebuild = run.settings.rebuild;
  if (!options.wanted) options.wanted = [&](std::size_t job) { return run.wanted(job); };

  CurrentDigests digests(pin_sources(run));
  hooks.observe = [&](const engine::Observation& observation) { return digests.of(observation); };
  hooks.name_input = name_input;
  hooks.substitute = [&](std::size_t job) {
    return find_reusable_wheel(run.graph, run.outcomes, job);
  };
  hooks.changed = [&, changed = std::move(hooks.changed)](std::size_t job) {
    if (run.outcomes[job].attempts > 0) digests.forget();
    if (changed) changed(job);
  };

  const auto launcher = engine::process_launcher({own_executable(), "run-job"}, run.folder);
  engine::run_graph(run.graph.jobs, run.outcomes, options, hooks, *launcher);
}

void run_here(Run& run, const Execution& execution) {
  report::Progress progress(run.graph.jobs, run.outcomes,
                            {run.folder, execution.explain, execution.show_logs});
  const auto changed = [&](std::size_t job) {
    progress.changed(job);
    if (execution.changed) execution.changed();
  };
  schedule(run, {.cores = execution.cores, .fail_fast = execution.fail_fast},
           {.prepare = execution.prepare, .changed = changed, .tick = [&] { progress.tick(); }});
}

}  // namespace felloe::run
