// A run whose jobs have all passed, for a test to change. Its wheels are a few bytes of text.
#pragma once

#include "jobs/job_types.hpp"
#include "recipe/fake_project.hpp"
#include "run/run.hpp"
#include "temporary_cache.hpp"

namespace felloe::run {

class FinishedRun {
 public:
  explicit FinishedRun(std::string_view text = "matrix.python = '3.12'") {
    recipe::FakeProject project;
    project.facts.requires_python = "";
    const std::vector<recipe::Build> builds = project.builds(text);
    run = {.id = "first", .graph = plan_graph(builds, Step::test)};
    for (engine::Job& job : run.graph.jobs) {
      job.placement = jobs::Placement{.recipe_folder = cache.path("project")};
      const Json output = jobs::with_job_type(
          job.step, []<typename Job>(Job) { return Json(typename Job::Output{}); });
      run.outcomes.push_back({.state = engine::State::done, .result = {.output = output}});
    }
    for (std::size_t build = 0; build < builds.size(); ++build) {
      run.builds.push_back(RunBuild::of(builds[build]));
      const std::string python = builds[build].id.python.python_tag();
      give_wheel(build, python + "-" + python, builds[build].id.text());
      outcome(build, Step::scan).result.output = jobs::ScanJob::Output{.verdict = Verdict::passed};
      give_verdict(build, Verdict::passed);
    }
  }

  engine::Outcome& outcome(std::size_t build, Step step) {
    return run.outcomes[*run.graph.find(build, step)];
  }

  void give_wheel(std::size_t build, const std::string& tags, std::string_view content) {
    const fs::path file = cache.path("demo-1-" + tags + "-linux_x86_64.whl");
    write_file(file, content);
    const auto wheel = jobs::StoredFile::of(file);
    outcome(build, Step::compile).result.output = jobs::CompileJob::Output{.wheel = wheel};
    outcome(build, Step::finish).result = {jobs::FinishJob::Output{.wheel = wheel}, {wheel.tree}};
  }

  void give_verdict(std::size_t build, Verdict verdict, const std::string& reason = {}) {
    engine::Outcome& test = outcome(build, Step::test);
    test.state = verdict == Verdict::failed ? engine::State::failed : engine::State::done;
    test.error = reason;
    test.result.output = jobs::TestJob::Output{verdict, reason};
  }

  TemporaryCache cache;
  Run run;
};

}  // namespace felloe::run
