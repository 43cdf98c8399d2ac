// Installs the finished wheel into a new virtual environment, and runs its test there.
#pragma once

#include "jobs/finish_job.hpp"
#include "runner/runner.hpp"

namespace felloe::jobs {

struct TestJob {
  static constexpr Step step = Step::test;

  struct Spec {
    Setup setup;
    recipe::Test test;
    runner::Machine machine;  // a job that runs elsewhere gets this anew there

    void examine_machine();
  };
  struct Needs {
    FinishJob::Output finish;
  };
  struct Output {
    Verdict verdict = Verdict::pending;  // passed, pending or failed
    std::string reason, hint;            // why it did not pass
    std::string runner;
    std::optional<RuntimeFacts> runtime;

    Strings trees() const { return {}; }
    void throw_if_failed() const;
  };

  static Spec spec_of(const recipe::Build& build);
  static Output run(const Spec& spec, const Needs& needs, const Resources& resources);
};
FELLOE_FIELDS(TestJob::Spec, setup, test, machine)
FELLOE_FIELDS(TestJob::Needs, finish)
FELLOE_FIELDS(TestJob::Output, verdict, reason, hint, runner, runtime)

}  // namespace felloe::jobs
