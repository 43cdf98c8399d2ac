#include "report/summary.hpp"

#include <algorithm>
#include <map>

#include "audit/gpu.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "linkage/elf/contents.hpp"
#include "wheel/wheel.hpp"

namespace felloe::report {
namespace {

template <typename T = std::string>
T get(const Json& object, const char* key) {
  return object.contains(key) && !object.at(key).is_null() ? object.at(key).get<T>() : T();
}

// A project is recorded as a path or an address, which a shared page should not show whole.
std::string last_name(std::string project) {
  while (project.ends_with('/')) project.pop_back();
  return project.substr(project.rfind('/') + 1);
}

std::vector<Share> parts_of(const wheel::Wheel& wheel, std::uint64_t size) {
  constexpr std::size_t most = 10;
  std::vector<Share> parts;
  for (const wheel::Member& member : wheel.members()) {
    const Bytes head = wheel.head(member.name);
    const std::string_view magic = ByteView(head).text();
    if (magic.starts_with("\177ELF") || magic.starts_with("MZ\x90")) {
      parts.push_back({member.name, member.compressed_size});
    }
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

void read_findings(const Json& record, BuildSummary& build) {
  for (const Json& finding : get<Json>(record, "findings")) {
    const std::string reason = get(finding, "reason");
    const std::string state = get(finding, "state");
    build.findings.push_back(
        {state == "open" ? get(finding, "level") : state, get(finding, "rule"),
         get(finding, "path"),
         get(finding, "message") + (reason.empty() ? "" : fmt::format(" ({})", reason))});
  }
  const Strings order = {"error", "warning", "note"};
  std::ranges::stable_sort(build.findings, {}, [&](const FindingSummary& finding) {
    return std::ranges::find(order, finding.level) - order.begin();
  });
}

BuildSummary read_build(const Json& entry, const fs::path& folder) {
  BuildSummary build{.id = get(entry, "id"),
                     .python = get(entry, "python"),
                     .variant = get(entry, "variant"),
                     .result = get(entry, "result"),
                     .error = get(entry, "error"),
                     .seconds = get<double>(entry, "seconds"),
                     .wheel = get(entry, "wheel"),
                     .runtime = runtime_text(get<Json>(entry, "runtime"))};
  build.remarks = get<Strings>(entry, "warnings");
  if (entry.contains("reason")) build.remarks.insert(build.remarks.begin(), get(entry, "reason"));
  if (!build.wheel.empty() && fs::exists(folder / build.wheel))
    read_wheel(folder / build.wheel, build);
  // A build that failed has no record of its own.
  const fs::path record = folder / get(entry, "record");
  read_findings(fs::is_regular_file(record) ? read_json(record) : entry, build);
  return build;
}

RunSummary read_run(const Json& record, const fs::path& folder) {
  RunSummary run{.project = last_name(get(record, "project")),
                 .felloe = get(record, "felloe"),
                 .started = get(record, "started"),
                 .seconds = get<double>(record, "seconds")};
  for (const Json& entry : get<Json>(record, "builds")) {
    run.builds.push_back(read_build(entry, folder));
  }
  for (const Json& entry : get<Json>(record, "jobs")) {
    const Json ccache = get<Json>(entry, "ccache");
    run.jobs.push_back({get(entry, "name"), get(entry, "step"), get(entry, "result"),
                        get<double>(entry, "start"), get<double>(entry, "seconds"),
                        get<std::uint64_t>(ccache, "hits"), get<std::uint64_t>(ccache, "misses")});
  }
  return run;
}

}  // namespace

std::string runtime_text(const Json& runtime) {
  Strings parts;
  if (const auto glibc = get(runtime, "glibc"); !glibc.empty()) parts.push_back("glibc " + glibc);
  if (const auto cxx = get(runtime, "glibcxx"); !cxx.empty()) parts.push_back("GLIBCXX_" + cxx);
  return join(parts, ", ");
}

std::string RunSummary::outcome() const {
  std::map<std::string, unsigned> counts;
  for (const BuildSummary& build : builds) ++counts[build.result];
  Strings parts;
  for (const auto& [result, count] : counts) parts.push_back(fmt::format("{} {}", count, result));
  return join(parts, ", ");
}

std::string RunSummary::reused_jobs() const {
  return fmt::format("{} of {}", std::ranges::count(jobs, "cached", &JobSummary::result),
                     count_of(jobs.size(), "job"));
}

std::string RunSummary::compiler_cache() const {
  std::uint64_t hits = 0;
  std::uint64_t all = 0;
  for (const JobSummary& job : jobs) {
    hits += job.hits;
    all += job.hits + job.misses;
  }
  return all == 0 ? "not used"
                  : fmt::format("{}% of {}", hits * 100 / all, count_of(all, "compile"));
}

RunSummary summarize_run(const fs::path& folder) {
  const fs::path path = folder / "records/run.json";
  if (!fs::exists(path)) {
    throw Error(fmt::format("there is no {}", path), "name the output folder of `felloe build`");
  }
  const Json record = read_json(path);
  if (get<Json>(record, "format") != 1) fail("{} is not a run record of format 1", path);
  try {
    return read_run(record, folder);
  } catch (const Error& error) {
    fail("{} or a build record that it names is malformed: {}", path, error.what());
  }
}

}  // namespace felloe::report
