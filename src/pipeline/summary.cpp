#include "pipeline/summary.hpp"

#include <algorithm>
#include <set>

#include "base/console.hpp"
#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "engine/scheduler.hpp"
#include "pipeline/records.hpp"
#include "report/ci_log.hpp"
#include "report/log_excerpt.hpp"
#include "report/summary.hpp"
#include "report/table.hpp"

namespace felloe::pipeline {
namespace {

std::string runtime_text(const std::string& note) {
  return note.empty() ? "" : report::runtime_text(parse_json(note, "a test's runtime"));
}

std::string ccache_text(const engine::Outcome* compile) {
  if (compile != nullptr && compile->state == engine::State::cached) return "not compiled";
  const auto use = compile != nullptr ? ccache_use(*compile) : std::nullopt;
  const std::uint64_t calls = use ? use->hits + use->misses : 0;
  return calls == 0 ? ""
                    : fmt::format("{}/{} hits ({}%)", use->hits, calls, use->hits * 100 / calls);
}

std::uint64_t count_results(const Run& run, const std::string& result) {
  std::set<std::string> wheels;
  for (std::size_t i = 0; i < run.reports.size(); ++i) {
    if (run.reports[i].result == result)
      wheels.insert(run.reports[i].wheel.empty() ? run.graph.builds[i].id
                                                 : run.reports[i].wheel.string());
  }
  return wheels.size();
}

std::string result_table(const Run& run) {
  std::vector<Strings> rows{{"build", "result", "time", "size", "tag", "ccache", "tested on"}};
  for (std::size_t i = 0; i < run.reports.size(); ++i) {
    const BuildReport& report = run.reports[i];
    const std::string where =
        report.failed_job ? fmt::format(" ({})", run.graph.jobs[*report.failed_job].step) : "";
    rows.push_back(
        {run.graph.builds[i].id, (report.result.empty() ? "running" : report.result) + where,
         format_duration(seconds_of(run, i)), report.wheel.empty() ? "" : format_size(report.size),
         report.tag, ccache_text(run.outcome(i, "compile")),
         runtime_text(run.note(i, "test", "runtime"))});
  }
  return report::render_table(rows);
}

std::string describe_troubles(const Run& run) {
  std::string text;
  std::map<std::string, Strings> warnings;
  for (std::size_t i = 0; i < run.reports.size(); ++i) {
    for (const std::string& warning : warnings_of(run, i))
      warnings[warning].push_back(run.graph.builds[i].id);
  }
  for (const auto& [warning, ids] : warnings) {
    text += fmt::format("warning: {}{}: {}\n", ids[0],
                        ids.size() > 1 ? fmt::format(" and {} more", ids.size() - 1) : "", warning);
  }
  for (const engine::Outcome& outcome : run.outcomes) {
    if (outcome.attempts > 0 && outcome.result.notes.contains("kept folder"))
      text += "kept: " + outcome.result.notes.at("kept folder") + "\n";
  }
  std::set<std::size_t> shown;
  for (std::size_t i = 0; i < run.reports.size(); ++i) {
    const BuildReport& report = run.reports[i];
    const std::string& id = run.graph.builds[i].id;
    if (report.result == "pending" || report.result == "withheld")
      text += fmt::format("{}: {}: {}\n", report.result, id, report.reason);
    if (report.result != "failed" ||
        (report.failed_job && !shown.insert(*report.failed_job).second))
      continue;
    text += report.failed_job ? describe_failure(run, *report.failed_job)
                              : "\n" + describe(Error(id + ": " + report.reason, report.hint));
    text += fmt::format("rerun: {} --only {}\n", run.command, shell_quote(id));
  }
  return text;
}

std::string annotations(const Run& run) {
  std::string text;
  std::set<std::string> seen;
  for (std::size_t i = 0; i < run.reports.size(); ++i) {
    const BuildReport& report = run.reports[i];
    const std::string& id = run.graph.builds[i].id;
    if (report.result == "failed" || report.result == "withheld")
      text += report::annotation("error", id, mask_secrets(report.reason));
    for (const std::string& warning : warnings_of(run, i)) {
      if (seen.insert(warning).second)
        text += report::annotation("warning", id, mask_secrets(warning));
    }
  }
  return text;
}

std::string closing_words(const Run& run, const fs::path& output) {
  std::string text;
  if (const auto count = count_results(run, "passed"))
    text += fmt::format("{} in {}\n", count_of(count, "wheel"), output);
  if (const auto count = count_results(run, "pending")) {
    text += fmt::format("{} in {} not tested yet: this machine cannot run the test\n",
                        count_of(count, "wheel"), output / "pending");
  }
  if (const auto count = count_results(run, "untested")) {
    text += fmt::format("stopped early, as --until asks: {} in {} not tested\n",
                        count_of(count, "wheel"), output / "untested");
  }
  if (count_results(run, "stopped") != 0)
    text += "stopped early, as --until asks: no wheel was built or tested\n";
  if (const auto count = count_results(run, "failed"))
    text += fmt::format("{} of {} failed\n", count, count_of(run.reports.size(), "build"));
  return interrupted() ? text + "interrupted; the next run carries on from the jobs that are done\n"
                       : text;
}

ExitCode exit_code(const Run& run) {
  if (interrupted()) return ExitCode::interrupted;
  const bool bad = std::ranges::any_of(run.reports, [](const BuildReport& report) {
    return has({"failed", "withheld", "cancelled"}, report.result);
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

ExitCode show_run(const Run& run, const fs::path& output, bool json) {
  say(mask_secrets(describe_troubles(run)) + annotations(run) + "\n");
  print(json ? pretty_json(run_record(run)) : result_table(run));
  if (!output.empty()) say(closing_words(run, output));
  if (!run.store.empty() || run.on_slurm) say(fmt::format("run: {}\n", run.id));
  return exit_code(run);
}

}  // namespace felloe::pipeline
