#include <algorithm>

#include "jobs/finish_job.hpp"
#include "run/deferred_tests.hpp"
#include "run/portable_job.hpp"
#include "run/shared_store.hpp"

namespace felloe::run {

namespace {

using engine::State;

bool has_passed(const Run& run, std::size_t job) {
  return verdict_of(run.outcomes[job], run.graph.jobs[job].step) == Verdict::passed;
}

bool is_due(const Run& run, std::size_t job, const SharedRunTest& request) {
  const engine::Job& own = run.graph.jobs[job];
  if (own.spec.is_null()) return false;
  if (own.step == Step::scan) return !has_passed(run, job);
  if (own.step == Step::test)
    return is_of_stages(own, request.stages) && (request.again || !has_passed(run, job));
  // An environment job is due with a test that needs it.
  return std::ranges::any_of(run.graph.tests_of(run.graph.owners[job]),
                             [&](std::size_t test) { return is_due(run, test, request); });
}

void fetch_inputs(const SharedStore& shared, const Run& run, std::size_t index) {
  const engine::Job& job = run.graph.jobs[index];
  const auto finished = run.output<jobs::FinishJob>(run.graph.owners[index]).value();
  Strings trees = trees_of(job);
  extend(trees, {finished.wheel.tree, finished.extras, finished.stubs});
  extend(trees, jobs::trees_of(finished.further));
  if (job.step == Step::scan) trees.push_back(finished.symbols);  // they may be large
  for (const std::string& tree : trees) {
    if (!tree.empty()) shared.fetch_tree(tree);
  }
}

}  // namespace

bool is_of_stages(const engine::Job& test, const Strings& stages) {
  return stages.empty() || has(stages, test.stage.empty() ? recipe::main_stage : test.stage);
}

void check_stage_names(const Graph& graph, const Strings& stages) {
  Strings known{recipe::main_stage};
  for (const engine::Job& job : graph.jobs) {
    if (!job.stage.empty() && !has(known, job.stage)) known.push_back(job.stage);
  }
  for (const std::string& stage : stages) {
    if (has(known, stage)) continue;
    throw Error(fmt::format("there is no test stage \"{}\"", stage),
                "the stages are " + join(known, ", "), ExitCode::usage);
  }
}

Run test_shared_run(const store::ActiveRun& active, const SharedRunTest& request,
                    const ProjectOptions& options, const Execution& execution, Bundles& bundles) {
  const SharedStore shared(request.store);
  Run run = shared.load(request.id,
                        [&](const std::string& build) { return options.selection.allows(build); });
  check_stage_names(run.graph, request.stages);
  run.folder = active.folder();
  run.command =
      fmt::format("felloe test --store {} --run {}", shell_quote(request.store), request.id);

  std::vector<std::size_t> unrecorded;
  for (std::size_t index = 0; index < run.graph.jobs.size(); ++index) {
    engine::Job& job = run.graph.jobs[index];
    engine::Outcome& outcome = run.outcomes[index];
    if (outcome.state == State::done) outcome.state = State::cached;  // it does not run here
    if (!outcome.over()) outcome.state = State::cancelled;            // it is still being built
    if (!is_due(run, index, request)) continue;

    fetch_inputs(shared, run, index);
    place_here(job, run.folder, options.offline);
    if (job.step == Step::test &&
        !bundles.direct(job, run.output<jobs::FinishJob>(run.graph.owners[index]).value()))
      continue;
    job.always = true;
    outcome = {};
    if (job.step != Step::environment) unrecorded.push_back(index);
  }

  // Each verdict goes to the store at once, so that a run that is cut short keeps what it found.
  Execution recording = execution;
  recording.changed = [&] {
    for (const std::size_t index : unrecorded) {
      const Step step = run.graph.jobs[index].step;
      const Verdict verdict = verdict_of(run.outcomes[index], step);
      if (verdict == Verdict::passed || verdict == Verdict::failed) shared.put_outcome(run, index);
    }
    std::erase_if(unrecorded, [&](std::size_t index) { return run.outcomes[index].over(); });
  };
  run_here(run, recording);
  return run;
}

}  // namespace felloe::run
