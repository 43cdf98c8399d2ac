#include "run/records.hpp"

#include <algorithm>

#include "base/embedded.hpp"
#include "base/encoding.hpp"
#include "jobs/job_types.hpp"
#include "run/leaks.hpp"
#include "store/tree.hpp"

namespace felloe::run {

namespace {

// A conda pin is "NAME==VERSION=BUILD[sha256=HASH]", and a Python one "NAME==VERSION --hash=...".
PackageRecord package_of(const std::string& pin, bool is_conda) {
  const auto parts = split_once(pin, "==");
  if (!parts) return {pin};
  const Strings fields = split_lists({std::string(parts->second)}, "=[]");
  PackageRecord package{std::string(parts->first), fields.empty() ? "" : fields[0]};
  if (is_conda && fields.size() == 4) {
    package.build = fields[1];
    package.sha256 = fields[3];
  }
  return package;
}

std::vector<PackageRecord> packages_of(const Run& run, std::size_t build, bool from_conda) {
  std::set<std::string> pins;
  for (const Step step : {Step::dependencies, Step::compile}) {
    const engine::Outcome* outcome = run.used_outcome(build, step);
    if (outcome == nullptr) continue;
    const jobs::Facts facts = facts_of(*outcome);
    for (const auto& [request, chosen] : facts.pins) {
      if (tools::is_conda_request(request) == from_conda) pins.insert(chosen.begin(), chosen.end());
    }
  }
  std::vector<PackageRecord> packages;
  for (const std::string& pin : pins) packages.push_back(package_of(pin, from_conda));
  return packages;
}

// Those of every build that has these very bytes, as the Pythons of an abi3 wheel do.
std::vector<TestRecord> tests_of(const Run& run, const Reports& reports, std::size_t build) {
  std::vector<TestRecord> tests;
  for (std::size_t other = 0; other < reports.size(); ++other) {
    if (reports[other].sha256 != reports[build].sha256) continue;
    for (const std::size_t job : run.tests_of(other)) {
      if (run.outcomes[job].succeeded()) tests.push_back(test_record(run, job));
    }
  }
  return tests;
}

// One wheel may serve several Pythons, each with further wheels of its own.
std::vector<FileRecord> files_of(const Reports& reports, std::size_t build) {
  std::vector<FileRecord> files;
  for (const BuildReport& other : reports) {
    if (other.wheel != reports[build].wheel) continue;
    for (const FileRecord& file : other.files) {
      if (std::ranges::count(files, file) == 0) files.push_back(file);
    }
  }
  return files;
}

Variables own_tests_of(const Run& run, const Reports& reports, std::size_t build) {
  Variables digests;
  for (std::size_t other = 0; other < reports.size(); ++other) {
    // A run that release 0.1.0 stored has none.
    if (reports[other].sha256 == reports[build].sha256 && !run.builds[other].test_digest.empty())
      digests[run.builds[other].id.text()] = run.builds[other].test_digest;
  }
  return digests;
}

// The scan's findings, and those of the tests of every build that has these very bytes.
Json findings_of(const Run& run, const Reports& reports, std::size_t build) {
  Json findings = run.output<jobs::ScanJob>(build).value_or(jobs::ScanJob::Output{}).findings;
  const std::string& digest = reports[build].sha256;
  for (std::size_t other = 0; other < reports.size(); ++other) {
    if (other != build && (digest.empty() || reports[other].sha256 != digest)) continue;
    if (const auto test = run.output<jobs::TestJob>(other)) add_findings(findings, test->findings);
  }
  return findings;
}

Strings warnings_of_wheel(const Run& run, const Reports& reports, std::size_t build) {
  Strings warnings = warnings_of(run, build);
  for (std::size_t other = 0; other < reports.size(); ++other) {
    if (other == build || reports[other].sha256 != reports[build].sha256) continue;
    for (const std::string& warning : warnings_of(run, other)) {
      if (!has(warnings, warning)) warnings.push_back(warning);
    }
  }
  return warnings;
}

// The folders of the symbol store that belong to the wheel: "buildid/ID", or "NAME.pdb/KEY".
std::set<std::string> symbol_folders(const std::string& tree) {
  std::set<std::string> folders;
  if (tree.empty()) return folders;
  for (const auto& [path, entry] : store::load_tree(tree)) {
    const Strings parts = split(path, "/");
    if (parts.size() > 2) folders.insert(parts[0] + "/" + parts[1]);
  }
  return folders;
}

JobResult result_of(engine::State state) {
  switch (state) {
    case engine::State::waiting:
      return JobResult::waiting;
    case engine::State::running:
      return JobResult::running;
    case engine::State::done:
      return JobResult::ran;
    case engine::State::cached:
      return JobResult::cached;
    case engine::State::failed:
      return JobResult::failed;
    case engine::State::blocked:
      return JobResult::skipped;
    case engine::State::cancelled:
      break;
  }
  return JobResult::cancelled;
}

std::string waited_for(const Run& run, std::size_t index) {
  const engine::Job& job = run.graph.jobs[index];
  const auto end_of = [&](std::size_t other) { return run.outcomes[other].ended; };
  std::vector<std::size_t> earlier = job.prerequisites();
  for (const std::size_t other : job.after) {
    if (end_of(other) <= run.outcomes[index].started) earlier.push_back(other);
  }
  if (earlier.empty()) return "";
  return run.graph.jobs[std::ranges::max(earlier, {}, end_of)].name;
}

JobEntry job_entry(const Run& run, std::size_t index) {
  const engine::Outcome& outcome = run.outcomes[index];
  const auto facts = outcome.state == engine::State::done ? facts_of(outcome) : jobs::Facts{};
  const engine::Job& job = run.graph.jobs[index];
  return {.name = job.name,
          .step = job.step,
          .result = result_of(outcome.state),
          .reasons = outcome.reasons,
          .start = std::max(0.0, outcome.started - run.started),
          .seconds = std::max(0.0, outcome.seconds()),
          .cores = outcome.cores,
          .log = outcome.attempts > 0 ? engine::log_of(run.folder, job).string() : "",
          .ccache = facts.ccache,
          .ccache_misses = facts.ccache_misses,
          .slowest_compiles = facts.slowest_compiles,
          .waited_for = waited_for(run, index)};
}

BuildEntry build_entry(const Run& run, const Reports& reports, std::size_t build) {
  const BuildReport& report = reports[build];
  const BuildId& id = run.builds[build].id;
  BuildEntry entry{.id = id.text(),
                   .python = id.python,
                   .variant = id.variant.name(),
                   .result = report.verdict,
                   .seconds = seconds_of(run, build),
                   .runtime = runtime_of(run, build),
                   .warnings = warnings_of(run, build),
                   .record = report.record.generic_string(),
                   .reason = report.reason};
  if (!report.wheel.empty())
    entry.wheel = {report.wheel.generic_string(), report.sha256, report.size, report.tag};
  entry.findings = findings_of(run, reports, build);
  return entry;
}

}  // namespace

void add_findings(Json& findings, const Json& more) {
  for (const Json& finding : more) {
    std::erase_if(findings.elements(), [&](const Json& known) {
      return known.value("fingerprint", "") == finding.at("fingerprint").text();
    });
    findings.push_back(finding);
  }
}

std::optional<CacheUse> ccache_use(const engine::Outcome& outcome) {
  if (outcome.state != engine::State::done) return std::nullopt;
  return facts_of(outcome).ccache;
}

double seconds_of(const Run& run, std::size_t build) {
  double seconds = 0;
  for (const std::size_t job : run.graph.jobs_of[build])
    seconds += std::max(0.0, run.outcomes[job].seconds());
  return seconds;
}

Strings warnings_of(const Run& run, std::size_t build) {
  Strings warnings;
  for (const std::size_t job : run.graph.jobs_of[build]) {
    if (run.wanted(job)) extend(warnings, run.outcomes[job].result.warnings);
  }
  // A scan that fails says so itself.
  const engine::Outcome* scan = run.outcome(build, Step::scan);
  if (scan == nullptr || scan->succeeded()) {
    for (const std::string& leak : known_leaks(run, build))
      warnings.push_back(leak + ", so the wheel cannot be shared or published");
  }
  return warnings;
}

std::optional<RuntimeFacts> runtime_of(const Run& run, std::size_t build) {
  const auto test = run.output<jobs::TestJob>(build);
  return test ? test->runtime : std::nullopt;
}

TestRecord test_record(const Run& run, std::size_t job) {
  const engine::Outcome& outcome = run.outcomes[job];
  const auto test = outcome.result.output.get<std::optional<jobs::TestJob::Output>>().value_or(
      jobs::TestJob::Output{});
  return {.build = run.builds[run.graph.owners[job]].id.text(),
          .result = outcome.succeeded() ? test.verdict : Verdict::failed,
          .runner = test.runner,
          .runtime = test.runtime,
          .stage = run.graph.jobs[job].stage,
          .gpu = test.had_gpu};
}

BuildRecord build_record(const Run& run, const Reports& reports, std::size_t build) {
  const BuildReport& report = reports[build];
  const BuildId& id = run.builds[build].id;
  const auto finished = run.output<jobs::FinishJob>(build).value_or(jobs::FinishJob::Output{});
  const auto scanned = run.output<jobs::ScanJob>(build).value_or(jobs::ScanJob::Output{});
  return {.build = id.text(),
          .variant = id.variant.name(),
          .channel = id.variant.default_channel(),
          .run = run.id,
          .felloe = std::string(felloe_version()),
          .wheel = {report.wheel.filename().string(), report.sha256, report.size},
          .source = run.builds[build].origin,
          .axes = id.axes(),
          .settings = run.builds[build].settings,
          .toolchain = packages_of(run, build, true),
          .requirements = packages_of(run, build, false),
          .bundled = finished.bundled,
          .gpu_targets = finished.gpu_targets,
          .symbols = symbol_folders(finished.symbols),
          .scanned = scanned.verdict == Verdict::passed,
          .findings = findings_of(run, reports, build),
          .tests = tests_of(run, reports, build),
          .own_tests = own_tests_of(run, reports, build),
          .warnings = warnings_of_wheel(run, reports, build),
          .image = run.output<jobs::EnvironmentJob>(build).value().image,
          .leaks = known_leaks(run, build),
          .files = files_of(reports, build),
          .must_be_signed = run.builds[build].must_be_signed,
          .changes = scanned.changes};
}

RunRecord run_record(const Run& run, const Reports& reports) {
  RunRecord record{.run = run.id,
                   .felloe = std::string(felloe_version()),
                   .project = run.project,
                   .recipe_folder = run.recipe_folder,
                   .started = utc_text(static_cast<std::time_t>(run.started))};
  for (std::size_t build = 0; build < reports.size(); ++build)
    record.builds.push_back(build_entry(run, reports, build));
  for (std::size_t job = 0; job < run.outcomes.size(); ++job) {
    if (run.wanted(job)) record.jobs.push_back(job_entry(run, job));
    record.seconds = std::max(record.seconds, run.outcomes[job].ended - run.started);
  }
  return record;
}

}  // namespace felloe::run
