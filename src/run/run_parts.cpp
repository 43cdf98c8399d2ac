#include "run/run_parts.hpp"

#include <algorithm>

#include "jobs/scan_job.hpp"
#include "jobs/test_job.hpp"

namespace felloe::run {

namespace {

void renumber(engine::Job& job, const std::function<std::size_t(std::size_t)>& new_index) {
  for (std::size_t& need : job.needs) need = new_index(need);
  for (std::size_t& gate : job.gates) gate = new_index(gate);
}

bool is_about(const LaterOutcome& later, const Run& run, std::size_t index) {
  const RunBuild& build = run.builds[index];
  if (build.id.text() != later.build || !run.graph.find(index, later.step, later.stage))
    return false;
  const auto finished = run.output<jobs::FinishJob>(index);
  if (!finished || finished->wheel.sha256 != later.wheel) return false;
  if (later.attempt == build.attempt) return true;
  return later.step == Step::test && later.outcome.state == engine::State::failed &&
         later.test_digest == build.test_digest;
}

bool outranks(const LaterOutcome& later, const engine::Outcome& known) {
  const Verdict verdict = verdict_of(known, later.step);
  if (verdict != Verdict::passed && verdict != Verdict::failed) return true;
  // A pass from the cache bears the time when it was looked up, and may be much older.
  const bool is_from_cache = known.state == engine::State::cached;
  return is_from_cache || later.outcome.ended > known.ended;
}

}  // namespace

Run part_of(const Run& run, std::size_t build) {
  Run part{.id = run.id,
           .project = run.project,
           .command = run.command,
           .folder = run.folder,
           .recipe_folder = run.recipe_folder,
           .started = run.started,
           .builds = {run.builds[build]}};
  part.builds[0].sign = {};
  part.builds[0].symbols = {};
  part.builds[0].settings.erase("symbols.store");

  Graph& graph = part.graph;
  graph.jobs_of.emplace_back();
  for (const std::size_t index : run.graph.jobs_of[build]) {
    engine::Job job = run.graph.jobs[index];
    job.name = fmt::format("{} {}", job.step, part.builds[0].id.text());
    if (!job.stage.empty()) job.name += " " + job.stage;
    job.after.clear();
    renumber(job, [&](std::size_t old) { return *graph.find(0, run.graph.jobs[old].step); });

    engine::Outcome outcome = run.outcomes[index];
    // The build may have gone on with the wheel of another.
    const engine::Outcome* used = run.used_outcome(build, Step::compile);
    if (job.step == Step::compile && used != nullptr) outcome.result = used->result;
    // What follows a failure will never run.
    const bool follows_failure = std::ranges::any_of(job.prerequisites(), [&](std::size_t need) {
      return part.outcomes[need].over() && !part.outcomes[need].succeeded();
    });
    if (follows_failure && !outcome.over()) outcome.state = engine::State::blocked;

    graph.jobs_of[0].push_back(graph.jobs.size());
    graph.jobs.push_back(std::move(job));
    graph.owners.push_back(0);
    part.outcomes.push_back(std::move(outcome));
  }
  return part;
}

void append_part(Run& run, Run part) {
  const std::size_t offset = run.graph.jobs.size();
  std::vector<std::size_t>& own = run.graph.jobs_of.emplace_back();
  for (engine::Job& job : part.graph.jobs) {
    renumber(job, [&](std::size_t old) { return old + offset; });
    own.push_back(run.graph.jobs.size());
    run.graph.jobs.push_back(std::move(job));
    run.graph.owners.push_back(run.builds.size());
  }
  run.builds.push_back(part.builds.at(0));
  run.outcomes.insert(run.outcomes.end(), part.outcomes.begin(), part.outcomes.end());
  run.started = std::min(run.started, part.started);
}

void apply_later_outcomes(Run& run, std::vector<LaterOutcome> outcomes) {
  std::ranges::stable_sort(outcomes, {},
                           [](const LaterOutcome& each) { return each.outcome.ended; });
  for (const LaterOutcome& later : outcomes) {
    for (std::size_t build = 0; build < run.builds.size(); ++build) {
      if (!is_about(later, run, build)) continue;
      engine::Outcome& known = run.outcomes[*run.graph.find(build, later.step, later.stage)];
      if (outranks(later, known)) known = later.outcome;
    }
  }
}

void mark_unchecked_as_pending(Run& run) {
  const auto mark = [&](std::size_t job, const Json& output) {
    if (!run.outcomes[job].over())
      run.outcomes[job] = {.state = engine::State::cached, .result = {.output = output}};
  };
  for (std::size_t build = 0; build < run.builds.size(); ++build) {
    if (!run.outcome(build, Step::finish)->succeeded()) continue;
    if (const auto scan = run.graph.find(build, Step::scan)) mark(*scan, jobs::ScanJob::Output{});
    for (const std::size_t test : run.graph.tests_of(build))
      mark(test, jobs::TestJob::Output{.reason = "it has not been tested"});
  }
}

}  // namespace felloe::run
