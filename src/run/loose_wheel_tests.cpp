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
  if (!target.oldest_glibc() || settings.python->is_pypy())
    spec.test.runtime = recipe::TestRuntime::native;
  job.spec = spec;
  job.always = true;
}

// What each job before the test would have given, had it made this wheel.
Json assumed_output(Step step, const jobs::StoredFile& wheel, const Target& target,
                    const jobs::FurtherFiles& further) {
  if (step == Step::compile) return jobs::CompileJob::Output{.wheel = wheel};
  if (step == Step::finish) {
    return jobs::FinishJob::Output{.wheel = wheel,
                                   .tag = target.tag(),
                                   .needs_libstdcxx = true,
                                   .is_loose = true,
                                   .further = further};
  }
  if (step == Step::test) return jobs::TestJob::Output{.reason = "--stage left its test out"};
  return jobs::with_job_type(step, []<typename Job>(Job) { return Json(typename Job::Output{}); });
}

// The wheel's record names the wheels and artifacts that were built with it, and lie beside it.
jobs::FurtherFiles further_files(const fs::path& wheel, const std::string& digest,
                                 const Interpreter& python) {
  const auto path = provenance::find_build_record(wheel);
  if (!path) return {};
  const BuildRecord record = read_build_record(*path);
  if (record.wheel.sha256 != digest) return {};
  jobs::FurtherFiles files;
  for (const FileRecord& file : record.files) {
    if (file.kind == FileKind::sdist) continue;
    if (file.kind == FileKind::wheel && !jobs::wheel_suits(file.path, python)) continue;
    files.push_back({file.kind, jobs::StoredFile::of(wheel.parent_path() / file.path)});
    if (files.back().file.sha256 != file.sha256)
      fail("{} is not the file that was built with {}", file.path, wheel.filename());
  }
  return files;
}

void add_to_record(const Run& run, const fs::path& wheel, const std::string& digest) {
  const auto file = provenance::find_build_record(wheel);
  if (!file) return;
  BuildRecord record = read_build_record(*file);
  if (record.wheel.sha256 != digest) return;

  const Reports reports = reports_of(run);
  bool is_other_test = false;
  for (std::size_t build = 0; build < reports.size(); ++build) {
    if (reports[build].verdict == Verdict::withheld) continue;
    for (const std::size_t job : run.tests_of(build)) {
      const engine::Outcome& outcome = run.outcomes[job];
      const Verdict verdict = verdict_of(outcome, Step::test);
      if (verdict != Verdict::passed && verdict != Verdict::failed) continue;
      if (!add_later_test(record, run.builds[build], test_record(run, job))) {
        is_other_test = true;
        continue;
      }
      if (const auto test = outcome.result.output.get<std::optional<jobs::TestJob::Output>>())
        add_findings(record.findings, test->findings);
      for (const std::string& warning : outcome.result.warnings) {
        if (!has(record.warnings, warning)) record.warnings.push_back(warning);
      }
    }
  }
  if (is_other_test) {
    warn(fmt::format("{} was built with another test than this one, so its record stays as it is",
                     wheel.filename()));
    say("hint: run `felloe test` in the source that it was built from, or name that with "
        "--source\n");
  }
  write_file(*file, pretty_json(record));
}

}  // namespace

Run test_loose_wheel(const fs::path& wheel, ProjectOptions options, const Strings& stages,
                     const Execution& execution, Bundles& bundles) {
  const Target target = oldest_target(wheel::Wheel::open(wheel).name());
  if (options.selection.pythons.empty()) options.selection.pythons = {oldest_python(wheel).name()};
  options.for_wheels = true;
  options.selection.variant = variant_of(wheel, options);
  options.selection.only.clear();

  Driver driver(options, {.command = "felloe test " + shell_quote(wheel.string())});
  Run& run = driver.run();
  check_stage_names(run.graph, stages);
  const auto stored = jobs::StoredFile::of(wheel);
  for (std::size_t index = 0; index < run.graph.jobs.size(); ++index) {
    engine::Job& job = run.graph.jobs[index];
    const bool gets_image = job.step == Step::environment &&
                            environment::describe(jobs::setup_of(job.spec)->settings).in_container;
    if (job.step == Step::test && is_of_stages(job, stages)) {
      aim_test_at(wheel, target, job);
      const auto finished = run.output<jobs::FinishJob>(run.graph.owners[index]).value();
      if (bundles.direct(job, finished)) continue;
      run.outcomes[index] = {
          .state = engine::State::cached,
          .result = {.output = jobs::TestJob::Output{.reason = "no result is for this test"}}};
    } else if (!gets_image) {
      const Interpreter& python = run.builds[run.graph.owners[index]].id.python;
      const auto further = job.step == Step::finish ? further_files(wheel, stored.sha256, python)
                                                    : jobs::FurtherFiles{};
      run.outcomes[index] = {
          .state = engine::State::cached,
          .result = {.output = assumed_output(job.step, stored, target, further)}};
    }
  }
  driver.execute(execution);
  add_to_record(run, wheel, stored.sha256);
  return run;
}

}  // namespace felloe::run
