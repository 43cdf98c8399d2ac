#include "run/summary.hpp"

#include <algorithm>
#include <set>

#include "base/console.hpp"
#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/secret.hpp"
#include "jobs/job_types.hpp"
#include "report/ci_log.hpp"
#include "report/log_excerpt.hpp"
#include "report/summary.hpp"
#include "report/table.hpp"
#include "run/records.hpp"

namespace felloe::run {
namespace {

std::string ccache_text(const engine::Outcome* compile) {
  if (compile != nullptr && compile->state == engine::State::cached) return "not compiled";
  const auto use = compile != nullptr ? ccache_use(*compile) : std::nullopt;
  const std::uint64_t calls = use ? use->hits + use->misses : 0;
  return calls == 0 ? ""
                    : fmt::format("{}/{} hits ({}%)", use->hits, calls, use->hits * 100 / calls);
}

std::uint64_t count_results(const Run& run, const Reports& reports, Verdict verdict) {
  std::set<std::string> wheels;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    if (reports[i].verdict == verdict)
      wheels.insert(reports[i].wheel.empty() ? run.builds[i].id.text() : reports[i].wheel.string());
  }
  return wheels.size();
}

std::string result_table(const Run& run, const Reports& reports) {
  std::vector<Strings> rows{{"build", "result", "time", "size", "tag", "ccache", "tested on"}};
  for (std::size_t i = 0; i < reports.size(); ++i) {
    const BuildReport& report = reports[i];
    const std::string where =
        report.failed_job ? fmt::format(" ({})", run.graph.jobs[*report.failed_job].step) : "";
    const auto runtime = runtime_of(run, i);
    rows.push_back({run.builds[i].id.text(), name_of(report.verdict) + where,
                    format_duration(seconds_of(run, i)),
                    report.wheel.empty() ? "" : format_size(report.size), report.tag,
                    ccache_text(run.outcome(i, Step::compile)),
                    runtime ? report::runtime_text(*runtime) : ""});
  }
  return report::render_table(rows);
}

std::string some_builds(const Strings& ids) {
  return ids.size() > 1 ? fmt::format("{} and {} more", ids[0], ids.size() - 1) : ids.at(0);
}

std::string describe_bundled(const Run& run, const Reports& reports) {
  constexpr std::size_t most_shown = 12;
  std::map<std::string, Strings> builds;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    const auto finished = run.output<jobs::FinishJob>(i);
    if (!finished || finished->bundled.empty()) continue;
    std::vector<BundledLibrary> bundled = finished->bundled;
    std::ranges::stable_sort(bundled, std::greater(), &BundledLibrary::size);
    Strings names;
    for (std::size_t at = 0; at < std::min(bundled.size(), most_shown); ++at)
      names.push_back(fmt::format("{} ({})", bundled[at].name, format_size(bundled[at].size)));
    if (bundled.size() > most_shown)
      names.push_back(fmt::format("and {} smaller", bundled.size() - most_shown));
    builds[join(names, ", ")].push_back(run.builds[i].id.text());
  }
  std::string text;
  for (const auto& [libraries, ids] : builds)
    text += fmt::format("bundled: {}: {}\n", some_builds(ids), libraries);
  return text;
}

std::string describe_troubles(const Run& run, const Reports& reports) {
  std::string text;
  std::map<std::string, Strings> warnings;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    for (const std::string& warning : warnings_of(run, i))
      warnings[warning].push_back(run.builds[i].id.text());
  }
  for (const auto& [warning, ids] : warnings)
    text += fmt::format("warning: {}: {}\n", some_builds(ids), warning);
  for (const engine::Outcome& outcome : run.outcomes) {
    if (outcome.attempts == 0) continue;
    const fs::path kept = facts_of(outcome).kept_folder;
    if (!kept.empty()) text += fmt::format("kept: {}\n", kept);
  }
  std::set<std::size_t> shown;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    const BuildReport& report = reports[i];
    const std::string id = run.builds[i].id.text();
    if (report.verdict == Verdict::pending || report.verdict == Verdict::withheld)
      text += fmt::format("{}: {}: {}\n", report.verdict, id, report.reason);
    if (report.verdict != Verdict::failed ||
        (report.failed_job && !shown.insert(*report.failed_job).second))
      continue;
    text += report.failed_job ? describe_failure(run, *report.failed_job)
                              : "\n" + describe(Error(id + ": " + report.reason, report.hint));
    text += fmt::format("rerun: {} --only {}\n", run.command, shell_quote(id));
  }
  return text;
}

std::string annotations(const Run& run, const Reports& reports) {
  std::string text;
  std::set<std::string> seen;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    const BuildReport& report = reports[i];
    const std::string id = run.builds[i].id.text();
    if (report.verdict == Verdict::failed || report.verdict == Verdict::withheld)
      text += report::annotation("error", id, mask_secrets(report.reason));
    for (const std::string& warning : warnings_of(run, i)) {
      if (seen.insert(warning).second)
        text += report::annotation("warning", id, mask_secrets(warning));
    }
  }
  return text;
}

// Such as ", with 1 sdist and 2 artifacts".
std::string further_files_text(const Reports& reports) {
  std::map<FileKind, std::set<fs::path>> files;
  for (const BuildReport& report : reports) {
    if (report.verdict != Verdict::passed) continue;
    for (const FileRecord& file : report.files)
      files[file.kind].insert(report.wheel.parent_path() / file.path);
  }
  Strings parts;
  for (const auto& [kind, paths] : files)
    parts.push_back(
        count_of(paths.size(), kind == FileKind::wheel ? "further wheel" : name_of(kind)));
  return parts.empty() ? "" : ", with " + join(parts, " and ");
}

std::string closing_words(const Run& run, const Reports& reports, const fs::path& output) {
  std::string text;
  if (const auto count = count_results(run, reports, Verdict::passed))
    text +=
        fmt::format("{} in {}{}\n", count_of(count, "wheel"), output, further_files_text(reports));
  if (const auto count = count_results(run, reports, Verdict::pending)) {
    text += fmt::format("{} in {} not tested yet: this machine cannot run the test\n",
                        count_of(count, "wheel"), output / "pending");
  }
  if (const auto count = count_results(run, reports, Verdict::untested)) {
    text += fmt::format("stopped early, as --until asks: {} in {} not tested\n",
                        count_of(count, "wheel"), output / "untested");
  }
  if (count_results(run, reports, Verdict::stopped) != 0)
    text += "stopped early, as --until asks: no wheel was built or tested\n";
  if (const auto count = count_results(run, reports, Verdict::failed))
    text += fmt::format("{} of {} failed\n", count, count_of(reports.size(), "build"));
  return interrupted() ? text + "interrupted; the next run carries on from the jobs that are done\n"
                       : text;
}

// Failures come with their own command, and a pending wheel with its reason.
std::string next_step(const Reports& reports, const fs::path& output) {
  const auto passed = [](const BuildReport& report) { return report.verdict == Verdict::passed; };
  if (reports.empty() || !std::ranges::all_of(reports, passed)) return "";
  return fmt::format("next: `felloe report {}` shows what a release of this run would hold\n",
                     shell_quote(output.string()));
}

ExitCode exit_code(const Reports& reports) {
  if (interrupted()) return ExitCode::interrupted;
  const bool bad = std::ranges::any_of(reports, [](const BuildReport& report) {
    return report.verdict == Verdict::failed || report.verdict == Verdict::withheld ||
           report.verdict == Verdict::cancelled;
  });
  return bad ? ExitCode::failure : ExitCode::success;
}

}  // namespace

std::string describe_failure(const Run& run, std::size_t job) {
  const engine::Outcome& outcome = run.outcomes[job];
  const fs::path log = engine::log_of(run.folder, run.graph.jobs[job]);
  std::string text = "\n" + report::indented(report::log_excerpt(log));
  text +=
      describe(Error(fmt::format("{}: {}", run.graph.jobs[job].name, outcome.error), outcome.hint));
  return fs::exists(log) ? text + fmt::format("log: {}\n", log) : text;
}

ExitCode show_run(const Run& run, const Reports& reports, const fs::path& output, bool json) {
  say(mask_secrets(describe_bundled(run, reports) + describe_troubles(run, reports)) +
      annotations(run, reports) + "\n");
  print(json ? pretty_json(run_record(run, reports)) : result_table(run, reports));
  if (!output.empty()) say(closing_words(run, reports, output) + next_step(reports, output));
  if (!run.settings.store.empty() || run.settings.on_slurm) say(fmt::format("run: {}\n", run.id));
  return exit_code(reports);
}

}  // namespace felloe::run
