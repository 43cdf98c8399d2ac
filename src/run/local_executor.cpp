#include "run/local_executor.hpp"

#include "jobs/freshness.hpp"
#include "report/progress.hpp"
#include "run/core_sharing.hpp"
#include "run/inputs.hpp"
#include "run/prefetcher.hpp"
#include "store/own_program.hpp"

namespace felloe::run {

namespace {

// A large folder is walked once for all the jobs that observed it, until a job has run.
class CurrentDigests {
 public:
  explicit CurrentDigests(jobs::Placement placement)
      : placement_(std::move(placement)), pins_(placement_.pins) {}

  std::string of(const engine::Observation& observation) {
    const auto subject = std::pair(observation.kind, observation.subject);
    if (!known_.contains(subject))
      known_[subject] = jobs::current_digest(observation, placement_, pins_);
    return known_[subject];
  }

  void forget() { known_.clear(); }

 private:
  jobs::Placement placement_;
  tools::Pins pins_;
  std::map<std::pair<engine::Observation::Kind, std::string>, std::string> known_;
};

// All jobs of a run have the same recipe and pins. Those of a stored run may have no placement.
jobs::Placement common_placement(const Run& run) {
  const auto placement = run.graph.jobs.at(0).placement.get<std::optional<jobs::Placement>>();
  return placement.value_or(jobs::Placement{});
}

}  // namespace

void schedule(Run& run, engine::RunOptions options, engine::Hooks hooks) {
  options.project = run.project;
  options.program = store::own_program().digest;
  options.retries = run.settings.retries;
  options.rebuild = run.settings.rebuild;
  if (!options.wanted) options.wanted = [&](std::size_t job) { return run.wanted(job); };

  CurrentDigests digests(common_placement(run));
  hooks.observe = [&](const engine::Observation& observation) { return digests.of(observation); };
  hooks.name_input = name_input;
  hooks.substitute = [&](std::size_t job) {
    return find_reusable_wheel(run.graph, run.outcomes, job);
  };
  hooks.changed = [&, changed = std::move(hooks.changed)](std::size_t job) {
    if (run.outcomes[job].attempts > 0) digests.forget();
    if (changed) changed(job);
  };

  const auto launcher =
      engine::process_launcher({store::own_program().file, "run-job"}, run.folder);
  engine::run_graph(run.graph.jobs, run.outcomes, options, hooks, *launcher);
}

void run_here(Run& run, const Execution& execution) {
  report::Progress progress(run.graph.jobs, run.outcomes,
                            {run.folder, execution.explain, execution.show_logs});
  const auto changed = [&](std::size_t job) {
    progress.changed(job);
    remember_reach(run.graph.jobs[job], run.outcomes[job]);
    if (execution.explain && run.outcomes[job].state == engine::State::done) {
      for (const std::string& miss :
           run.outcomes[job].result.facts.get<jobs::Facts>().ccache_misses)
        progress.remark("ccache missed " + miss);
    }
    if (execution.changed) execution.changed();
  };
  CoreSharing sharing(run, execution.cores);
  const auto prepare = [&](std::size_t job, Json& placement) {
    if (execution.prepare) execution.prepare(job, placement);
    sharing.complete_placement(job, placement);
  };
  Prefetcher prefetcher(run);
  const auto tick = [&] {
    prefetcher.advance();
    sharing.sample();
    progress.tick();
  };
  schedule(run, {.cores = execution.cores, .fail_fast = execution.fail_fast},
           {.shares_cores = [&](std::size_t job) { return sharing.is_joined_by(job); },
            .may_start_early = [&](std::size_t job) { return sharing.may_start_early(job); },
            .should_wait = [&](std::size_t job) { return sharing.should_wait(job); },
            .prepare = prepare,
            .changed = changed,
            .tick = tick});
}

}  // namespace felloe::run
