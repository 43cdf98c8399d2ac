#include "jobs/test_job.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "jobs/observation.hpp"
#include "jobs/oldest_python.hpp"
#include "jobs/test_bundle.hpp"
#include "jobs/wheel_test.hpp"
#include "zip/format.hpp"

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

void take_result(const TestJob::Spec& spec, const FinishJob::Output& finished,
                 const Resources& resources, TestJob::Output& output) {
  const auto result = resources.placement.bundle_result.get<BundleResult>();
  output.runner = "bundle";
  output.runtime = result.runtime;
  Strings& warnings = resources.journal.warnings;
  for (const std::string& warning : result.warnings) warnings.push_back(zip::printable(warning));
  if (spec.setup.settings.target.is_universal && result.runtime)
    warnings.push_back(
        fmt::format("it was tested on {} alone", zip::printable(result.runtime->machine)));
  judge(findings_of(result, spec, finished, resources), spec.gate, output, resources);
  if (!result.failure.empty()) fail("on the other machine, {}", zip::printable(result.failure));
  output.verdict = Verdict::passed;
}

// Why the test cannot start on this machine.
std::optional<std::string> obstacle(const TestJob::Spec& spec, const FinishJob::Output& finished,
                                    const runner::Machine& machine, const Resources& resources) {
  if (auto lack = runner::obstacle(spec.setup.settings, machine)) return lack;
  if (auto lack = runner::download_obstacle(resources.provisioner, spec.setup.settings)) {
    Observer(spec.setup, resources).cannot_be_reused("it had no Python to test with");
    return lack;
  }
  const bool has_load_check = spec.stage.empty() && !finished.is_loose;
  if (spec.test.needs_gpu() && !machine.has_gpu && !has_load_check) return "its test needs a GPU";
  return std::nullopt;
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
  const bool has_result = !resources.placement.bundle_result.is_null();
  if (has_result || resources.placement.exports_bundle)
    Observer(spec.setup, resources).cannot_be_reused("it is for another machine");
  if (resources.placement.exports_bundle) {
    return {.reason = "its test waits in a bundle",
            .bundle = write_test_bundle(spec, needs.finish, resources)};
  }

  // A container may see other devices than the machine around it, so it is asked again.
  const runner::Machine machine = runner::examine_machine(
      spec.setup.settings, spec.test.needs_gpu() || !needs.finish.stubs.empty());
  if (const auto reason =
          has_result ? std::nullopt : obstacle(spec, needs.finish, machine, resources))
    return {.reason = *reason};

  Output output{.had_gpu = has_result ? spec.test.needs_gpu() : machine.has_gpu};
  try {
    if (has_result) {
      take_result(spec, needs.finish, resources, output);
    } else if (spec.stage.empty()) {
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
