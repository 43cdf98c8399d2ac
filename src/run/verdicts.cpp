#include "run/verdicts.hpp"

#include <algorithm>

#include "jobs/test_job.hpp"

namespace felloe::run {

namespace {

// The other builds that have, or may yet get, the same wheel.
std::vector<std::size_t> sharers(const Run& run, std::size_t build) {
  std::vector<std::size_t> found;
  const auto compiled = run.output<jobs::CompileJob>(build);
  if (!compiled) return found;
  for (std::size_t other = 0; other < run.builds.size(); ++other) {
    const BuildId& id = run.builds[other].id;
    if (other == build || id.variant.name() != run.builds[build].id.variant.name()) continue;
    if (!compiled->suits(id.python)) continue;
    const auto theirs = run.output<jobs::CompileJob>(other);
    const bool has_it = theirs && theirs->wheel.sha256 == compiled->wheel.sha256;
    if (has_it || !run.outcome(other, Step::compile)->over()) found.push_back(other);
  }
  return found;
}

// None of them has failed.
BuildReport judge_tests(const Run& run, std::size_t build) {
  Strings reasons;
  for (const std::size_t job : run.tests_of(build)) {
    const auto test = run.outcomes[job].result.output.get<jobs::TestJob::Output>();
    if (test.verdict == Verdict::passed) continue;
    const std::string& stage = run.graph.jobs[job].stage;
    reasons.push_back(stage.empty() ? test.reason
                                    : fmt::format("stage {}: {}", stage, test.reason));
  }
  return {reasons.empty() ? Verdict::passed : Verdict::pending, join(reasons, "; ")};
}

}  // namespace

bool can_judge(const Run& run, std::size_t build) {
  return run.is_over(build) && std::ranges::all_of(sharers(run, build), [&](std::size_t other) {
           return run.is_over(other);
         });
}

BuildReport judge(const Run& run, std::size_t build) {
  for (const std::size_t job : run.graph.jobs_of[build]) {
    const engine::Outcome& outcome = run.outcomes[job];
    if (!run.wanted(job) || outcome.succeeded()) continue;
    if (outcome.state != engine::State::failed) return {Verdict::cancelled};
    return {Verdict::failed, outcome.error, outcome.hint, job};
  }
  for (const std::size_t other : sharers(run, build)) {
    for (const std::size_t test : run.tests_of(other)) {
      if (run.outcomes[test].succeeded()) continue;
      return {Verdict::withheld, "the same wheel did not pass as " + run.builds[other].id.text()};
    }
  }
  if (!run.tests_of(build).empty()) return judge_tests(run, build);
  return {run.outcome(build, Step::compile) != nullptr ? Verdict::untested : Verdict::stopped};
}

}  // namespace felloe::run
