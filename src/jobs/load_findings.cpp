#include "jobs/load_findings.hpp"

#include <set>

#include "scan/rules.hpp"

namespace felloe::jobs {
namespace {

using scan::Level;

struct Judgement {
  const char* rule;
  Level level;
  std::string message;
};

std::string title_of(const LoadStep& step) {
  return step.target.empty() ? step.name
                             : fmt::format("the entry point {} = {}", step.name, step.target);
}

Judgement needs_package(const LoadStep& step, const LoadOutcome& outcome, Level level) {
  return {"FE6005", level,
          fmt::format("{} needs {}, which is not installed with the wheel", title_of(step),
                      outcome.missing_package)};
}

Judgement needs_library(const LoadOutcome& outcome) {
  return {"FE6006", Level::warning,
          fmt::format("it was not loaded, since this machine lacks {}", outcome.absent_library)};
}

Judgement import_failure(const LoadStep& step, const LoadOutcome& outcome, Level level) {
  return {"FE6001", level, fmt::format("{} cannot be imported: {}", step.name, outcome.message)};
}

Judgement judge_package(const LoadStep& step, const LoadOutcome& outcome, bool has_command) {
  if (!outcome.absent_library.empty() && has_command) return needs_library(outcome);
  if (!outcome.missing_package.empty() && step.is_secondary)
    return needs_package(step, outcome, Level::warning);
  const bool is_risk = step.is_secondary && has_command;
  return import_failure(step, outcome, is_risk ? Level::warning : Level::error);
}

Judgement judge_binary(const LoadStep& step, const LoadOutcome& outcome) {
  if (!outcome.absent_library.empty()) return needs_library(outcome);
  if (!outcome.missing_package.empty()) return needs_package(step, outcome, Level::warning);
  // Its package did not load it, and may well choose among builds for several CPUs.
  if (outcome.lacks_instruction)
    return {"FE6006", Level::warning, "it was not loaded, since this CPU lacks its instructions"};
  if (!outcome.passes.empty()) {
    return {
        "FE6007", Level::warning,
        fmt::format("{} can only be imported {}: {}", step.name, outcome.passes, outcome.message)};
  }
  if (step.kind == LoadKind::module) return import_failure(step, outcome, Level::error);
  return {"FE6002", step.is_secondary ? Level::warning : Level::error,
          "it does not load: " + outcome.message};
}

Judgement judge_entry_point(const LoadStep& step, const LoadOutcome& outcome) {
  if (!outcome.absent_library.empty()) return needs_library(outcome);
  if (!outcome.missing_package.empty() && step.is_secondary) {
    // A plug-in is loaded by its host, and a marked script says what it needs.
    const bool is_expected = step.kind == LoadKind::plug_in || contains(step.target, "[");
    return needs_package(step, outcome, is_expected ? Level::note : Level::warning);
  }
  // A script may do its work as it is imported, and some hosts take a target as the name of data.
  const bool may_work = outcome.ending == LoadEnding::quit ||
                        (step.kind == LoadKind::plug_in && outcome.ending == LoadEnding::failed &&
                         !outcome.lacks_module);
  return {"FE6003", may_work ? Level::warning : Level::error,
          fmt::format("{} does not resolve: {}", title_of(step), outcome.message)};
}

Judgement judge(const LoadStep& step, const LoadOutcome& outcome, bool has_command) {
  switch (step.kind) {
    case LoadKind::package:
      return judge_package(step, outcome, has_command);
    case LoadKind::script:
    case LoadKind::plug_in:
      return judge_entry_point(step, outcome);
    case LoadKind::module:
    case LoadKind::library:
    case LoadKind::program:
      break;
  }
  return judge_binary(step, outcome);
}

}  // namespace

scan::Findings load_findings(const LoadPlan& plan, const std::vector<LoadOutcome>& outcomes,
                             bool has_command) {
  scan::Findings findings = plan.findings;
  std::set<std::string> enable_gil;
  std::set<std::string> change_float_mode;
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    const LoadStep& step = plan.steps[index];
    const LoadOutcome& outcome = outcomes.at(index);
    enable_gil.insert(outcome.enable_gil.begin(), outcome.enable_gil.end());
    change_float_mode.insert(outcome.change_float_mode.begin(), outcome.change_float_mode.end());
    if (outcome.ending == LoadEnding::passed || outcome.ending == LoadEnding::skipped) continue;
    const Judgement judged = judge(step, outcome, has_command);
    const std::string subject = step.target.empty() ? "" : step.name;
    scan::FindingCollector(findings, step.member).add(judged.rule, judged.message, subject).level =
        judged.level;
  }
  for (const std::string& member : enable_gil)
    scan::FindingCollector(findings, member).add("FE6008", "importing it turns the GIL back on");
  for (const std::string& member : change_float_mode) {
    scan::FindingCollector(findings, member)
        .add("FE6009", "loading it changes the floating-point mode of the process");
  }
  return findings;
}

}  // namespace felloe::jobs
