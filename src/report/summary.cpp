#include "report/summary.hpp"

#include <algorithm>
#include <map>

#include "audit/gpu.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "linkage/elf/contents.hpp"
#include "linkage/format.hpp"
#include "provenance/signing.hpp"
#include "scan/scan.hpp"
#include "wheel/wheel.hpp"

namespace felloe::report {
namespace {

// A project is recorded as a path or a URL, which a shared page should not show whole.
std::string last_name(std::string project) {
  while (project.ends_with('/')) project.pop_back();
  return project.substr(project.rfind('/') + 1);
}

std::vector<Share> parts_of(const wheel::Wheel& wheel, std::uint64_t size) {
  constexpr std::size_t most = 10;
  std::vector<Share> parts;
  for (const wheel::Member& member : wheel.members()) {
    if (linkage::os_of_bytes(wheel.head(member.name)))
      parts.push_back({member.name, member.compressed_size});
  }
  std::ranges::stable_sort(parts, std::greater(), &Share::bytes);
  parts.resize(std::min(parts.size(), most));
  for (const Share& part : parts) size -= part.bytes;
  parts.push_back({"everything else", size});
  return parts;
}

void read_wheel(const fs::path& path, BuildSummary& build) {
  const auto wheel = wheel::Wheel::open_lazily(path);
  build.size = fs::file_size(path);
  build.parts = parts_of(wheel, build.size);
  const linkage::Contents contents(wheel, std::nullopt, {});
  gpu::Code code;
  for (const auto& binary : contents.binaries) code.add(audit::gpu_code_of(*binary));
  for (const gpu::Target& target : code.targets) {
    build.targets.push_back({target.name, target.bytes});
  }
}

std::vector<FindingSummary> summarize_findings(const Json& findings) {
  std::vector<FindingSummary> summaries;
  Json folded = Json::array();
  for (const Json& finding : findings) {
    if (finding.contains("folded")) {
      folded.push_back(finding);
      continue;
    }
    const std::string reason = finding.value("reason", "");
    const std::string state = finding.value("state", "");
    summaries.push_back(
        {.level = state == "open" ? finding.value("level", "") : state,
         .rule = finding.value("rule", ""),
         .path = finding.value("path", ""),
         .message = finding.value("message", "") + (reason.empty() ? "" : " (" + reason + ")")});
  }
  if (!folded.empty()) {
    summaries.push_back({.level = "note",
                         .rule = "hardening",
                         .message = scan::folded_line(scan::findings_from_json(folded))});
  }
  const Strings order = {"error", "warning", "note"};
  std::ranges::stable_sort(summaries, {}, [&](const FindingSummary& finding) {
    return std::ranges::find(order, finding.level) - order.begin();
  });
  return summaries;
}

// Only whose statement it is: whether to trust its key is for `felloe verify` to say.
std::string signature_of(const fs::path& file, const std::string& sha256) {
  const std::vector<fs::path> statements = provenance::find_attestations(file);
  if (statements.empty()) return "unsigned";
  const auto own =
      provenance::statements_about({file.filename().string(), sha256}, read_file(statements[0]));
  return own && !own->empty() ? "signed" : "other file";
}

FileSummary summarize_file(const fs::path& folder, const fs::path& path, const std::string& sha256,
                           std::uint64_t size) {
  FileSummary file{path.generic_string(), sha256, size, signature_of(folder / path, sha256)};
  if (path.extension() != ".whl" || !fs::exists(folder / path)) return file;
  const auto wheel = wheel::Wheel::open_lazily(folder / path);
  if (const auto pythons = wheel.metadata().get("Requires-Python"))
    file.requirements.push_back("Python " + *pythons);
  extend(file.requirements, wheel.metadata().get_all("Requires-Dist"));
  return file;
}

TestSummary summarize_test(const TestRecord& test, const std::string& build) {
  Strings parts{test.runner};
  if (test.runtime)
    extend(parts,
           {test.runtime->machine, "Python " + test.runtime->python, runtime_text(*test.runtime)});
  if (test.gpu) parts.emplace_back("with a GPU");
  std::erase(parts, "");
  std::string name = test.stage.empty() ? "main" : test.stage;
  if (test.build != build) name += " of " + test.build;
  return {name, test.result, join(parts, ", ")};
}

void read_record(const BuildRecord& record, const fs::path& folder, BuildSummary& build) {
  build.files.push_back(
      summarize_file(folder, build.wheel, record.wheel.sha256, record.wheel.size));
  for (const FileRecord& file : record.files) {
    build.files.push_back(summarize_file(folder, fs::path(build.wheel).parent_path() / file.path,
                                         file.sha256, file.size));
  }
  for (const TestRecord& test : record.tests) build.tests.push_back(summarize_test(test, build.id));
  build.changes = record.changes;
}

std::string source_text(const Origin& source) {
  if (source.commit.empty()) return "";
  std::string text = "commit " + source.commit.substr(0, 12);
  if (source.dirty) text += " with uncommitted changes";
  if (!source.branch.empty()) text += ", branch " + source.branch;
  if (!source.tags.empty()) text += ", tag " + join(source.tags, ", ");
  return text;
}

BuildSummary summarize_build(const BuildEntry& entry, const fs::path& folder) {
  BuildSummary build{.id = entry.id,
                     .python = entry.python.name(),
                     .variant = entry.variant,
                     .result = entry.result,
                     .seconds = entry.seconds,
                     .runtime = runtime_text(entry.runtime.value_or(RuntimeFacts{}))};
  if (entry.result == Verdict::failed) {
    build.error = entry.reason;
  } else if (!entry.reason.empty()) {
    build.remarks.push_back(entry.reason);
  }
  extend(build.remarks, entry.warnings);
  if (entry.wheel) {
    build.wheel = entry.wheel->path;
    if (fs::exists(folder / build.wheel)) read_wheel(folder / build.wheel, build);
  }
  const Json findings = findings_of(entry, folder);
  build.findings = within(fmt::format("a finding of {} is malformed", entry.id),
                          [&] { return summarize_findings(findings); });
  return build;
}

}  // namespace

std::string runtime_text(const RuntimeFacts& runtime) {
  Strings parts;
  if (!runtime.glibc.empty()) parts.push_back("glibc " + runtime.glibc);
  if (!runtime.glibcxx.empty()) parts.push_back("GLIBCXX_" + runtime.glibcxx);
  return join(parts, ", ");
}

Json findings_of(const BuildEntry& build, const fs::path& folder) {
  // A build that failed has no record of its own, so the run's record has its findings.
  if (!fs::is_regular_file(folder / build.record)) return build.findings;
  return read_build_record(folder / build.record).findings;
}

std::string RunSummary::outcome() const {
  std::map<std::string, unsigned> counts;
  for (const BuildSummary& build : builds) ++counts[name_of(build.result)];
  Strings parts;
  for (const auto& [result, count] : counts) parts.push_back(fmt::format("{} {}", count, result));
  return join(parts, ", ");
}

std::string RunSummary::reused_jobs() const {
  return fmt::format("{} of {}", std::ranges::count(jobs, JobResult::cached, &JobEntry::result),
                     count_of(jobs.size(), "job"));
}

std::vector<JobEntry> RunSummary::critical_path() const {
  std::vector<JobEntry> path;
  auto job = std::ranges::max_element(
      jobs, {}, [](const JobEntry& each) { return each.start + each.seconds; });
  while (job != jobs.end()) {
    if (job->seconds > 0) path.insert(path.begin(), *job);
    // A job waits only for earlier ones.
    const auto earlier = std::ranges::find(jobs.begin(), job, job->waited_for, &JobEntry::name);
    job = earlier == job ? jobs.end() : earlier;
  }
  return path;
}

std::vector<CompileTime> RunSummary::slowest_compiles() const {
  constexpr std::size_t most_shown = 10;
  std::vector<CompileTime> all;
  for (const JobEntry& job : jobs) {
    for (const CompileTime& compile : job.slowest_compiles)
      all.push_back({fmt::format("{}, in {}", compile.source, job.name), compile.seconds});
  }
  std::ranges::sort(all, std::greater{}, &CompileTime::seconds);
  all.resize(std::min(all.size(), most_shown));
  return all;
}

std::string RunSummary::compiler_cache() const {
  std::uint64_t hits = 0;
  std::uint64_t all = 0;
  for (const JobEntry& job : jobs) {
    if (!job.ccache) continue;
    hits += job.ccache->hits;
    all += job.ccache->hits + job.ccache->misses;
  }
  return all == 0 ? "not used"
                  : fmt::format("{}% of {}", hits * 100 / all, count_of(all, "compile"));
}

RunSummary summarize_run(const fs::path& folder) {
  const fs::path path = run_record_path(folder);
  if (!fs::exists(path)) {
    throw Error(fmt::format("there is no {}", path), "name the output folder of `felloe build`");
  }
  const RunRecord record = read_run_record(path);
  RunSummary run{.project = last_name(record.project),
                 .felloe = record.felloe,
                 .started = record.started,
                 .seconds = record.seconds,
                 .jobs = record.jobs};
  for (const BuildEntry& entry : record.builds) {
    BuildSummary& build = run.builds.emplace_back(summarize_build(entry, folder));
    if (!entry.wheel || !fs::is_regular_file(folder / entry.record)) continue;
    const BuildRecord own = read_build_record(folder / entry.record);
    read_record(own, folder, build);
    run.source = source_text(own.source);
  }
  return run;
}

}  // namespace felloe::report
