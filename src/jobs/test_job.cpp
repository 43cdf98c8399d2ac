#include "jobs/test_job.hpp"

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/log.hpp"
#include "jobs/installed_wheel.hpp"
#include "jobs/observation.hpp"
#include "jobs/requirements.hpp"
#include "jobs/test_folder.hpp"
#include "linkage/elf/policy.hpp"
#include "wheel/version.hpp"

namespace felloe::jobs {

namespace {

void check_extras(const wheel::Wheel& wheel, const Strings& extras) {
  Strings provided = wheel.metadata().get_all("Provides-Extra");
  for (std::string& name : provided) name = wheel::normalize_name(name);
  for (const std::string& extra : extras) {
    if (!has(provided, wheel::normalize_name(extra)))
      fail("test.extras: {} has no extra \"{}\"", wheel.name().distribution, extra);
  }
}

// A pass on newer libraries than the tag promises says less of users' machines.
std::optional<std::string> newer_runtime_warning(const RuntimeFacts& runtime,
                                                 const FinishJob::Output& finished) {
  const auto policy = linkage::find_policy(finished.tag);
  if (!policy || runtime.glibc.empty()) return std::nullopt;
  Strings newer;
  if (wheel::Version::parse(runtime.glibc) > wheel::Version::parse(policy->libc_version().text()))
    newer.push_back("glibc " + runtime.glibc);
  if (finished.needs_libstdcxx && !runtime.glibcxx.empty() &&
      !policy->allows_version("GLIBCXX_" + runtime.glibcxx)) {
    newer.push_back("GLIBCXX_" + runtime.glibcxx);
  }
  if (newer.empty()) return std::nullopt;
  return fmt::format("tested on {}, which is newer than {} promises", join(newer, " and "),
                     policy->tag());
}

std::unique_ptr<environment::Environment> open_for_test(const Setup& setup,
                                                        const Resources& resources) {
  check_out_source(setup.source, resources);
  environment::Request request = environment_request(setup, resources);
  request.purpose = environment::Purpose::test;
  return environment::open_environment(std::move(request));
}

// One test of one wheel, on a machine that can at least load it.
class WheelTest {
 public:
  WheelTest(const TestJob::Spec& spec, const FinishJob::Output& finished, bool has_gpu,
            const Resources& resources)
      : spec_(spec),
        finished_(finished),
        resources_(resources),
        has_gpu_(has_gpu),
        folder_(resources.workspace.folder() / "test"),
        wheel_(wheel::Wheel::open_lazily(
            resources.workspace.check_out(finished.wheel.tree, "wheel") / finished.wheel.name)),
        environment_(open_for_test(spec.setup, resources)) {
    environment_->name_path("wheel", wheel_.path());
    environment_->name_path("extras", resources.workspace.check_out(finished.extras, "extras"));
  }

  // Fills `output` as it goes, so that a failure still says what the test ran on.
  void run(TestJob::Output& output) {
    const recipe::Test& test = spec_.test;
    const auto runner =
        runner::open_runner(*environment_, *test.runtime, test.needs_gpu() && has_gpu_);
    output.runner = runner->name();
    const fs::path python = runner->base_python();
    Observer(spec_.setup, resources_).watch(python);
    tools::Venv venv = environment_->make_venv(python, resources_.workspace.folder() / "venv");
    install_requirements(venv, *runner);
    if (resources_.placement.only_fetch) return;
    // It comes last, so that no requirement can have replaced any of its files.
    venv.install_wheel(wheel_.path(), runner->install_arguments());

    runner->activate(venv, environment_->variables());
    venv.activate(environment_->variables());
    const InstalledWheel installed(wheel_, venv.folder(), venv.site_packages(), test.may_change);
    environment_->add(test.env);
    use_driver_stubs();
    fs::create_directories(folder_);
    if (waits_for_gpu()) {
      output.runtime = examine_runtime(venv);
      check_imports(venv);
      output.reason = "it loads, and its test needs a GPU";
      return;
    }

    fill_test_folder(folder_, test, wheel_, *environment_, resources_);
    output.runtime = examine_runtime(venv);
    environment_->run(test.before, "test.before", folder_);
    installed.check("test.before");
    if (test.command.empty()) check_imports(venv);
    environment_->run(test.command, "test.command", folder_);
    installed.check(test.command.empty() ? "importing it" : "test.command");
    output.verdict = Verdict::passed;
  }

 private:
  bool waits_for_gpu() const { return spec_.test.needs_gpu() && !has_gpu_; }

  void install_requirements(tools::Venv& venv, const runner::Runner& runner) const {
    log_stage("installing the wheel and the test's requirements");
    const recipe::Test& test = spec_.test;
    check_extras(wheel_, test.extras);
    if (!test.before.empty() || !test.command.empty()) venv.add_pip();
    const Strings entries = waits_for_gpu() ? Strings{} : test.required;
    Requirements(venv, spec_.setup, resources_)
        .install_for_test(requirement_lines(entries, *environment_, resources_), wheel_,
                          test.extras, runner.install_arguments(),
                          [&] { return runner.for_compiling(venv); });
  }

  void use_driver_stubs() {
    if (has_gpu_ || finished_.stubs.empty()) return;
    tools::prepend_path(environment_->variables(), "LD_LIBRARY_PATH",
                        resources_.workspace.check_out(finished_.stubs, "stubs"));
    if (waits_for_gpu()) return;
    resources_.journal.warnings.emplace_back(
        "tested against stubs of the GPU's libraries; test.needs = \"gpu\" holds it back for a "
        "real one");
  }

  void run_check(const tools::Venv& venv, const Strings& arguments, std::string_view what) const {
    const fs::path script = resources_.workspace.folder() / "tmp/check_wheel.py";
    write_file(script, embedded_file("python/check_wheel.py"));
    Command command{
        {venv.python(), "-X", "faulthandler", script}, environment_->variables(), folder_};
    extend(command.arguments, arguments);
    run_checked(command, what);
  }

  RuntimeFacts examine_runtime(const tools::Venv& venv) const {
    const fs::path file = resources_.workspace.folder() / "runtime.json";
    run_check(venv, {"runtime", file}, "starting the test's Python");
    auto runtime = read_json(file).get<RuntimeFacts>();
    log_line("the runtime is " + compact_json(runtime));
    if (const auto warning = newer_runtime_warning(runtime, finished_))
      resources_.journal.warnings.push_back(*warning);
    return runtime;
  }

  void check_imports(const tools::Venv& venv) const {
    log_stage("importing the packages and extension modules");
    run_check(venv, {"imports", wheel_.name().distribution}, "the import check");
  }

  const TestJob::Spec& spec_;
  const FinishJob::Output& finished_;
  const Resources& resources_;
  bool has_gpu_;
  fs::path folder_;
  wheel::Wheel wheel_;
  std::unique_ptr<environment::Environment> environment_;
};

}  // namespace

TestJob::Spec TestJob::spec_of(const recipe::Build& build) {
  Spec spec{own_setup(build), build.test};
  spec.setup.source.changes = build.source.changes;
  environment::Settings& settings = spec.setup.settings;
  // The other options have shaped the wheel, and the wheel's hash is in the key already.
  settings.code = {.cpu_level = build.code.cpu_level};
  // The oldest runtime is conda's, so such a test leaves the container that built the wheel.
  if (environment::describe(settings).in_container &&
      build.test.runtime == recipe::TestRuntime::oldest) {
    settings.environment = {.pass = build.environment.pass,
                            .secrets = build.environment.secrets,
                            .index_strategy = build.environment.index_strategy};
  }
  extend(settings.environment.pass, build.test.pass);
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
  if (spec.test.needs_gpu() && !machine.has_gpu && needs.finish.is_loose)
    return {.reason = "its test needs a GPU"};

  Output output;
  try {
    WheelTest(spec, needs.finish, machine.has_gpu, resources).run(output);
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
