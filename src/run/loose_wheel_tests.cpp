#include "base/console.hpp"
#include "jobs/job_types.hpp"
#include "jobs/oldest_python.hpp"
#include "linkage/elf/policy.hpp"
#include "provenance/signing.hpp"
#include "recipe/values.hpp"
#include "run/deferred_tests.hpp"
#include "run/delivery.hpp"
#include "run/driver.hpp"
#include "run/own_tests.hpp"
#include "run/records.hpp"
#include "wheel/wheel.hpp"

namespace felloe::run {

namespace {

// A wheel may carry several platform tags. It is tested for the oldest system that they promise.
Target oldest_target(const wheel::WheelName& name) {
  if (name.platform_tags[0] == "any") return *Target::from_tag("linux_" + host_architecture());
  std::optional<Target> oldest;
  for (const std::string& tag : name.platform_tags) {
    if (!linkage::find_policy(tag)) continue;
    const Target target = *Target::from_tag(tag);
    if (!oldest || target.oldest < oldest->oldest) oldest = target;
  }
  return oldest ? *oldest : recipe::parse_platform(name.platform_tags[0]).target;
}

bool has_local_version_of(const wheel::WheelName& name, const recipe::Build& build) {
  const auto parts = split_once(name.version, "+");
  return (parts ? parts->second : "") == build.wheel.local_version;
}

// The wheel's record names its variant. Without one, its platform and its local version must tell.
std::string variant_of(const fs::path& wheel, ProjectOptions options) {
  const auto name = wheel::WheelName::parse(wheel.filename().string());
  const Target target = oldest_target(name);
  const auto record = provenance::find_build_record(wheel);
  const std::string recorded = record ? read_build_record(*record).variant : "";

  options.read_only = true;
  options.selection.other_machines = true;
  const Project project(options);
  Strings all, of_platform, of_version;
  for (const recipe::Build& build : project.builds()) {
    const std::string variant = build.id.variant.name();
    if (variant == recorded) return variant;
    if (!has(all, variant)) all.push_back(variant);
    if (build.target() != target) continue;
    if (!has(of_platform, variant)) of_platform.push_back(variant);
    if (has_local_version_of(name, build) && !has(of_version, variant))
      of_version.push_back(variant);
  }

  Strings candidates = of_version;
  if (candidates.empty()) candidates = of_platform;
  if (candidates.empty()) candidates = all;
  if (candidates.size() == 1) return candidates[0];
  throw Error(
      fmt::format("{} could be any of the variants {}", wheel.filename(), join(candidates, ", ")),
      "choose one with --only", ExitCode::usage);
}

Interpreter oldest_python(const fs::path& wheel) {
  const auto opened = wheel::Wheel::open_lazily(wheel);
  const auto claimed = jobs::oldest_claimed_python(opened.name(), opened.metadata());
  for (const Interpreter& python : recipe::supported_pythons()) {
    if (claimed && python.version < *claimed) continue;
    if (jobs::wheel_suits(wheel.filename().string(), python)) return python;
  }
  // It may be for a later one, which its tags then name.
  const auto name = wheel::WheelName::parse(wheel.filename().string());
  for (const Strings& tags : {name.abi_tags, name.python_tags}) {
    if (const auto python = recipe::find_python(tags.at(0))) return *python;
  }
  throw Error(fmt::format("{} is for no Python that felloe supports", wheel), "", ExitCode::usage);
}

// The test is for the wheel's own platform, whatever the recipe builds for.
void aim_test_at(const fs::path& wheel, const Target& target, engine::Job& job) {
  auto spec = job.spec.get<jobs::TestJob::Spec>();
  environment::Settings& settings = spec.setup.settings;
  if (!jobs::wheel_suits(wheel.filename().string(), *settings.python)) {
    throw Error(fmt::format("Python {} cannot install {}", settings.python->name(), wheel), "",
                ExitCode::usage);
  }
  settings.target = target;
  if (!target.oldest_glibc()) spec.test.runtime = recipe::TestRuntime::native;
  job.spec = spec;
  job.always = true;
}

// What each job before the test would have given, had it made this wheel.
Json assumed_output(Step step, const jobs::StoredWheel& wheel, const Target& target) {
  if (step == Step::compile) return jobs::CompileJob::Output{.wheel = wheel};
  if (step == Step::finish) {
    return jobs::FinishJob::Output{
        .wheel = wheel, .tag = target.tag(), .needs_libstdcxx = true, .is_loose = true};
  }
  return jobs::with_job_type(step, []<typename Job>(Job) { return Json(typename Job::Output{}); });
}

void add_to_record(const Run& run, const fs::path& wheel, const std::string& digest) {
  const auto file = provenance::find_build_record(wheel);
  if (!file) return;
  BuildRecord record = read_build_record(*file);
  if (record.wheel.sha256 != digest) return;

  const Reports reports = reports_of(run);
  for (std::size_t build = 0; build < reports.size(); ++build) {
    const Verdict verdict = reports[build].verdict;
    if (verdict != Verdict::passed && verdict != Verdict::failed) continue;
    if (add_later_test(record, run.builds[build], test_record(run, build))) {
      if (const auto test = run.output<jobs::TestJob>(build))
        add_findings(record.findings, test->findings);
      for (const std::string& warning : run.outcome(build, Step::test)->result.warnings) {
        if (!has(record.warnings, warning)) record.warnings.push_back(warning);
      }
      continue;
    }
    warn(fmt::format("{} was built with another test than this one, so its record stays as it is",
                     wheel.filename()));
    say("hint: run `felloe test` in the source that it was built from, or name that with "
        "--source\n");
  }
  write_file(*file, pretty_json(record));
}

}  // namespace

Run test_loose_wheel(const fs::path& wheel, ProjectOptions options, const Execution& execution) {
  const Target target = oldest_target(wheel::Wheel::open(wheel).name());
  if (options.selection.pythons.empty()) options.selection.pythons = {oldest_python(wheel).name()};
  options.for_wheels = true;
  options.selection.variant = variant_of(wheel, options);
  options.selection.only.clear();

  Driver driver(options, {.command = "felloe test " + shell_quote(wheel.string())});
  Run& run = driver.run();
  const auto stored = jobs::StoredWheel::of(wheel);
  for (std::size_t index = 0; index < run.graph.jobs.size(); ++index) {
    engine::Job& job = run.graph.jobs[index];
    const bool gets_image = job.step == Step::environment &&
                            environment::describe(jobs::setup_of(job.spec)->settings).in_container;
    if (job.step == Step::test) {
      aim_test_at(wheel, target, job);
    } else if (!gets_image) {
      run.outcomes[index] = {.state = engine::State::cached,
                             .result = {.output = assumed_output(job.step, stored, target)}};
    }
  }
  driver.execute(execution);
  add_to_record(run, wheel, stored.sha256);
  return run;
}

}  // namespace felloe::run
