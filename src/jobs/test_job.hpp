// Installs the finished wheel into a new virtual environment, and runs the load check and its test
// there.
#pragma once

#include "jobs/finish_job.hpp"
#include "jobs/test_gate.hpp"
#include "runner/runner.hpp"

namespace felloe::jobs {

// What the load check takes from other tables than [test].
struct LoadOptions {
  Strings ignore, excluded;  // repair.ignore and repair.exclude
  double timeout = recipe::Timeouts{}.load.seconds;
};
FELLOE_FIELDS(LoadOptions, ignore, excluded, timeout)

struct TestJob {
  static constexpr Step step = Step::test;

  struct Spec {
    Setup setup;
    recipe::Test test;
    LoadOptions loading;
    TestGate gate;
    runner::Machine machine;  // a job that runs elsewhere gets this anew there
    std::string stage;        // empty for [test] itself, which also has the load check

    void examine_machine();
  };
  struct Needs {
    FinishJob::Output finish;

    Strings system_packages() const { return finish.hooks.system_packages; }
  };
  struct Output {
    Verdict verdict = Verdict::pending;  // passed, pending or failed
    std::string reason, hint;            // why it did not pass
    std::string runner;
    std::optional<RuntimeFacts> runtime;
    Json findings = Json::array();  // as in ScanJob
    bool had_gpu = false;
    std::optional<StoredFile> bundle;  // where one was asked for

    Strings trees() const { return bundle ? Strings{bundle->tree} : Strings{}; }
    void throw_if_failed() const;
  };

  static Spec spec_of(const recipe::Build& build, const std::string& stage = {});
  static Output run(const Spec& spec, const Needs& needs, const Resources& resources);
};
FELLOE_FIELDS(TestJob::Spec, setup, test, loading, gate, machine, stage)
FELLOE_FIELDS(TestJob::Needs, finish)
FELLOE_FIELDS(TestJob::Output, verdict, reason, hint, runner, runtime, findings, had_gpu, bundle)

}  // namespace felloe::jobs
