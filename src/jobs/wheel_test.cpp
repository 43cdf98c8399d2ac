#include "jobs/wheel_test.hpp"

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "jobs/built_against.hpp"
#include "jobs/bytecode.hpp"
#include "jobs/load_findings.hpp"
#include "jobs/observation.hpp"
#include "jobs/other_wheels.hpp"
#include "jobs/requirements.hpp"
#include "jobs/test_folder.hpp"
#include "linkage/elf/policy.hpp"
#include "wheel/version.hpp"
#include "zip/format.hpp"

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

// The message of an exception may be of any length, and hold anything.
std::string as_one_line(const std::string& message, const fs::path& site_packages) {
  constexpr std::size_t longest = 400;
  const std::string relative = replace_all(mask_secrets(message), site_packages.string() + "/", "");
  std::string line = join(split_words(relative), " ");
  if (line.size() > longest) line.replace(longest, std::string::npos, "...");
  return zip::printable(line);
}

}  // namespace

std::vector<wheel::Wheel> open_wheels(const FinishJob::Output& finished,
                                      const Workspace& workspace) {
  std::vector<wheel::Wheel> wheels;
  const auto open = [&](const StoredFile& file) {
    wheels.push_back(
        wheel::Wheel::open_lazily(workspace.check_out(file.tree, "wheel") / file.name));
  };
  open(finished.wheel);
  for (const FurtherFile& further : finished.further) {
    if (further.kind == FileKind::wheel) open(further.file);
  }
  return wheels;
}

fs::path check_out_extras(const FinishJob::Output& finished, const Workspace& workspace) {
  for (const FurtherFile& further : finished.further) {
    if (further.kind == FileKind::artifact) workspace.check_out(further.file.tree, "extras");
  }
  return workspace.check_out(finished.extras, "extras");
}

LoadSettings load_settings(const TestJob::Spec& spec, const FinishJob::Output& finished,
                           const fs::path& venv, const fs::path& site_packages) {
  Strings left_out = spec.loading.excluded;
  extend(left_out, finished.left_out);
  return {.target = spec.setup.settings.target,
          .venv = venv,
          .site_packages = site_packages,
          .ignore = spec.loading.ignore,
          .left_out = left_out};
}

void make_printable(std::vector<LoadOutcome>& outcomes, const fs::path& site_packages) {
  for (LoadOutcome& outcome : outcomes) {
    for (std::string* text : {&outcome.message, &outcome.missing_package})
      *text = as_one_line(*text, site_packages);
  }
}

WheelTest::WheelTest(const TestJob::Spec& spec, const FinishJob::Output& finished, bool has_gpu,
                     const Resources& resources)
    : spec_(spec),
      finished_(finished),
      resources_(resources),
      has_gpu_(has_gpu),
      folder_(resources.workspace.folder() / "test"),
      wheels_(open_wheels(finished, resources.workspace)),
      environment_(open_for_test(spec.setup, resources)) {
  environment_->name_path("wheel", wheel().path());
  name_versions(spec.test, finished.built_against, *environment_);
  environment_->name_path("extras", check_out_extras(finished, resources.workspace));
  if (!spec.test.before.empty() || !spec.test.command.empty())
    restore_for_test(finished.hooks, spec.setup, *environment_, resources);
  runner_ =
      runner::open_runner(*environment_, *spec.test.runtime, spec.test.needs_gpu() && has_gpu_);
}

void WheelTest::install_requirements() {
  const fs::path python = runner_->base_python();
  Observer(spec_.setup, resources_).watch(python);
  venv_.emplace(environment_->make_venv(python, resources_.workspace.folder() / "venv"));

  log_stage("installing the wheel and the test's requirements");
  const recipe::Test& test = spec_.test;
  check_extras(wheel(), test.extras);
  if (!test.before.empty() || !test.command.empty()) venv_->add_pip();
  const Strings entries = waits_for_gpu() ? Strings{} : test.required;
  Requirements(*venv_, spec_.setup, resources_)
      .install_for_test(requirement_lines(entries, *environment_, resources_), wheels_, test.extras,
                        finished_.linked_versions, runner_->install_arguments(),
                        [&] { return runner_->for_compiling(*venv_); });
}

RuntimeFacts WheelTest::install_wheel() {
  // It comes last, so that no requirement can have replaced any of its files.
  for (const wheel::Wheel& one : wheels_)
    venv_->install_wheel(one.path(), runner_->install_arguments());
  restore_bytecode(venv_->site_packages(), resources_);
  // The tools go on PATH first, so that no Python of theirs hides the test's.
  if (!spec_.test.packages.empty() && !waits_for_gpu()) {
    tools::prepend_path(environment_->variables(), "PATH",
                        resources_.provisioner.prefix(test_tools(spec_.test)) / "bin");
  }
  runner_->activate(*venv_, environment_->variables());
  venv_->activate(environment_->variables());
  for (const wheel::Wheel& one : wheels_)
    installed_.emplace_back(one, venv_->folder(), venv_->site_packages(), spec_.test.may_change);
  environment_->add(spec_.test.env);
  use_driver_stubs();
  fs::create_directories(folder_);
  const auto expand = [&](const std::string& text) { return environment_->expand(text); };
  if (!waits_for_gpu()) fill_test_folder(folder_, spec_.test, wheel(), expand, resources_);

  const fs::path file = resources_.workspace.folder() / "runtime.json";
  run_script("describe_runtime.py", {file}, "starting the test's Python");
  auto runtime = read_json(file).get<RuntimeFacts>();
  log_line("the runtime is " + compact_json(runtime));
  if (const auto warning = newer_runtime_warning(runtime, finished_)) add_warning(*warning);
  return runtime;
}

void WheelTest::run_before() const {
  if (waits_for_gpu()) return;
  environment_->run(spec_.test.before, key("before"), folder_);
  check_installed(key("before"));
}

scan::Findings WheelTest::check_loading() const {
  log_stage("loading the binaries, modules and entry points");
  const Variables installed = installed_versions(venv_->site_packages());
  for (const std::string& text : version_mismatches(finished_.linked_versions, installed, "tested"))
    add_warning(text);
  scan::Findings findings;
  for (const wheel::Wheel& one : wheels_) {
    for (const scan::Finding& finding : check_loading_of(one)) findings.push_back(finding);
  }
  return findings;
}

scan::Findings WheelTest::check_loading_of(const wheel::Wheel& wheel) const {
  LoadPlan plan =
      plan_loading(wheel, load_settings(spec_, finished_, venv_->folder(), venv_->site_packages()));
  plan.timeout = spec_.loading.timeout;

  // The report quotes exceptions, which may hold a secret, so it is not left in a kept folder.
  const TempDir files(resources_.workspace.folder());
  write_file(files.path() / "plan", compact_json(plan));
  write_script("load_steps.py");
  run_script("load_check.py", {files.path() / "plan", files.path() / "report"}, "the load check");
  check_installed("importing it");
  auto outcomes = read_json(files.path() / "report").get<std::vector<LoadOutcome>>();
  make_printable(outcomes, venv_->site_packages());
  return load_findings(plan, outcomes, !spec_.test.command.empty());
}

void WheelTest::run_command() const {
  if (waits_for_gpu()) return;
  environment_->run(spec_.test.command, key("command"), folder_);
  check_installed(key("command"));
  keep_bytecode(venv_->site_packages(), resources_);
}

void WheelTest::check_installed(const std::string& actor) const {
  for (const InstalledWheel& installed : installed_) installed.check(actor);
}

std::string WheelTest::key(std::string_view name) const {
  if (spec_.stage.empty()) return fmt::format("test.{}", name);
  return fmt::format("test.stages.{}.{}", spec_.stage, name);
}

// A job may test with two Pythons.
void WheelTest::add_warning(const std::string& warning) const {
  if (!has(resources_.journal.warnings, warning)) resources_.journal.warnings.push_back(warning);
}

void WheelTest::use_driver_stubs() {
  if (has_gpu_ || finished_.stubs.empty()) return;
  tools::prepend_path(environment_->variables(), "LD_LIBRARY_PATH",
                      resources_.workspace.check_out(finished_.stubs, "stubs"));
  if (waits_for_gpu()) return;
  add_warning(
      "tested against stubs of the GPU's libraries; test.needs = \"gpu\" holds it back for a real "
      "one");
}

fs::path WheelTest::write_script(const std::string& name) const {
  fs::path script = resources_.workspace.folder() / "scripts" / name;
  fs::create_directories(script.parent_path());
  write_file(script, embedded_file("python/" + name));
  return script;
}

// Not in the test's folder, which an import may write into and the command expects to be empty.
void WheelTest::run_script(const std::string& name, const Strings& arguments,
                           std::string_view what) const {
  const fs::path folder = resources_.workspace.folder() / "loading";
  fs::create_directories(folder);
  Command command{{venv_->python(), write_script(name)}, environment_->variables(), folder};
  extend(command.arguments, arguments);
  run_checked(command, what);
}

}  // namespace felloe::jobs
