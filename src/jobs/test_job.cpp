#include "jobs/test_job.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "jobs/oldest_python.hpp"
#include "jobs/wheel_test.hpp"

namespace felloe::jobs {

namespace {

// Records them, and throws if any blocks.
void judge(const scan::Findings& findings, const TestGate& gate, TestJob::Output& output,
           const Resources& resources) {
  const scan::ScanResult judged{.findings = gate.judged(findings)};
  const Json json = scan::to_json(judged);
  for (const Json& finding : json.at("findings")) output.findings.push_back(finding);
  extend(resources.journal.warnings, scan::warning_lines(judged.findings));
  if (!judged.passed()) throw scan::blocking_error("the wheel did not pass", judged.findings);
}

// Fills `output` as it goes, so that a failure still says what the test ran on.
void test_wheel(const TestJob::Spec& spec, const FinishJob::Output& finished, bool has_gpu,
                const Resources& resources, TestJob::Output& output) {
  WheelTest test(spec, finished, has_gpu, resources);
  output.runner = test.runner_name();
  test.install_requirements();
  const OldestPython oldest(test.wheel(), spec, finished, has_gpu, resources);
  if (resources.placement.only_fetch) {
    oldest.test({});
    return;
  }
  output.runtime = test.install_wheel();
  test.run_before();
  const scan::Findings findings = test.check_loading();
  judge(findings, spec.gate, output, resources);
  test.run_command();
  judge(oldest.test(findings), spec.gate, output, resources);
  if (test.waits_for_gpu()) {
    output.reason = "it loads, and its test needs a GPU";
  } else {
    output.verdict = Verdict::passed;
  }
}

// The main test has made the checks that do not depend on a command.
void run_stage(const TestJob::Spec& spec, const FinishJob::Output& finished, bool has_gpu,
               const Resources& resources, TestJob::Output& output) {
  WheelTest test(spec, finished, has_gpu, resources);
  output.runner = test.runner_name();
  test.install_requirements();
  if (resources.placement.only_fetch) return;
  output.runtime = test.install_wheel();
  test.run_before();
  test.run_command();
  output.verdict = Verdict::passed;
}

}  // namespace

TestJob::Spec TestJob::spec_of(const recipe::Build& build, const std::string& stage) {
  Spec spec{.setup = own_setup(build),
            .test = build.test_of(stage),
            .loading = {build.repair.ignore, build.repair.exclude, build.timeouts.load.seconds},
            .gate = TestGate::of(build.scan),
            .stage = stage};
  spec.setup.source.changes = build.source.changes;
  environment::Settings& settings = spec.setup.settings;
  // The other options have shaped the wheel, and the wheel's hash is in the key already.
  settings.code = {.cpu_level = build.code.cpu_level};
  // The oldest runtime is conda's, so such a test leaves the container that built the wheel.
  if (environment::describe(settings).in_container &&
      spec.test.runtime == recipe::TestRuntime::oldest) {
    settings.environment = {.pass = build.environment.pass,
                            .secrets = build.environment.secrets,
                            .index = build.environment.index,
                            .extra_indexes = build.environment.extra_indexes,
                            .index_strategy = build.environment.index_strategy};
  }
  extend(settings.environment.pass, spec.test.pass);
  return spec;
}

void TestJob::Spec::examine_machine() {
  machine = runner::examine_machine(setup.settings, test.needs_gpu());
}

TestJob::Output TestJob::run(const Spec& spec, const Needs& needs, const Resources& resources) {
  // A container may see other devices than the machine around it, so it is asked again.
  const runner::Machine machine = runner::examine_machine(
      spec.setup.settings, spec.test.needs_gpu() || !needs.finish.stubs.empty());
  if (const auto obstacle = runner::obstacle(spec.setup.settings, machine))
    return {.reason = *obstacle};
  const bool has_load_check = spec.stage.empty() && !needs.finish.is_loose;
  if (spec.test.needs_gpu() && !machine.has_gpu && !has_load_check)
    return {.reason = "its test needs a GPU"};

  Output output{.had_gpu = machine.has_gpu};
  try {
    if (spec.stage.empty()) {
      test_wheel(spec, needs.finish, machine.has_gpu, resources, output);
    } else {
      run_stage(spec, needs.finish, machine.has_gpu, resources, output);
    }
  } catch (const Error& error) {
    check_interrupt();
    output.verdict = Verdict::failed;
    output.reason = mask_secrets(error.what());
    output.hint = mask_secrets(error.hint());
  }
  return output;
}

void TestJob::Output::throw_if_failed() const {
  if (verdict == Verdict::failed) throw Error(reason, hint);
}

}  // namespace felloe::jobs
