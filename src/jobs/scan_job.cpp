#include "jobs/scan_job.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/named_secrets.hpp"
#include "jobs/further_scans.hpp"
#include "jobs/last_release.hpp"
#include "jobs/options.hpp"
#include "jobs/resources.hpp"
#include "recipe/placeholders.hpp"

namespace felloe::jobs {
namespace {

// The load check finds every symbol that Python lacks, and the wrapper has seen the flags itself.
Strings rules_covered_by_the_build(const scan::Findings& earlier) {
  Strings rules{scan::removed_function_rule};
  const auto is_about_flags = [](const scan::Finding& one) {
    return has({"FE7001", "FE7002"}, one.rule);
  };
  if (std::ranges::any_of(earlier, is_about_flags)) rules.emplace_back(scan::cpu_flag_rule);
  return rules;
}

}  // namespace

ScanJob::Spec ScanJob::spec_of(const recipe::Build& build) {
  return {
      .scan = build.scan,
      .secrets = build.environment.secrets,
      .must_be_hardened = build.code.hardening,
      .allows_executable_stack = build.repair.executable_stack == recipe::ExecutableStack::allow,
      .cpu_level =
          recipe::facts_of(build.code.cpu_level.value_or(recipe::CpuLevel::baseline)).needed,
      .size_limit = build.publish.size_limit};
}

ScanJob::Output ScanJob::run(const Spec& spec, const Needs& needs, const Resources& resources) {
  const fs::path& recipe_folder = resources.placement.recipe_folder;
  const FinishJob::Output& finished = needs.finish;

  scan::ScanOptions options = scan_options(spec.scan);
  options.baseline = recipe::recipe_path(recipe_folder, spec.scan.baseline);
  for (std::string& command : options.scanners)
    command = recipe::fill_outside(command, recipe_folder, recipe::Syntax::shell);
  if (spec.allows_executable_stack)
    options.exclusions.push_back({"BA3002", "*", "repair.executable-stack allows it"});
  if (spec.must_be_hardened) {
    // Bundled libraries were compiled by others, so the build's flags cannot be asked of them.
    options.must_be_hardened = [&](const std::string& member) {
      return std::ranges::count(finished.bundled, member, &BundledLibrary::member) == 0;
    };
  }
  options.build = scan::BuildFacts{spec.must_be_hardened, finished.packaged};
  options.cpu_level = spec.cpu_level;
  options.skipped_rules = rules_covered_by_the_build(finished.findings);
  if (const auto limit = parse_number(spec.size_limit)) options.size_limit = *limit << 20;
  options.scanner_folder = recipe_folder;
  options.secrets = environment::passed_variables(spec.secrets);
  options.secrets.merge(secrets_to_search_for(spec.secrets));
  options.symbols = resources.workspace.check_out(finished.symbols, "symbols");

  const fs::path wheel =
      resources.workspace.check_out(finished.wheel.tree, "wheel") / finished.wheel.name;
  const Comparison compared = compare_with_last_release(spec.scan.last_release, wheel, resources);
  log_stage("scanning " + finished.wheel.name);
  scan::Findings more =
      scan::find_secrets({}, files_of({{"extras", finished.extras}}), options.secrets);
  for (const auto& found :
       {scan::find_values({}, files_of({{"symbols", finished.symbols}}), options.secrets),
        as_findings(finished.held_secrets), finished.findings, compared.losses}) {
    more.insert(more.end(), found.begin(), found.end());
  }
  scan::ScanResult scanned = scan::scan_wheel(wheel, options, more);
  for (const scan::Finding& finding :
       scan_further_files(finished.further, options, resources.workspace)) {
    // The job that made the file may have reported its secret already.
    if (std::ranges::count(scanned.findings, finding.fingerprint, &scan::Finding::fingerprint) ==
            0 ||
        finding.path.empty())
      scanned.findings.push_back(finding);
  }
  log_line(trim(scan::render(scanned)));
  extend(resources.journal.warnings, scan::warning_lines(scanned.findings));
  return {finished.wheel.name, scanned.passed() ? Verdict::passed : Verdict::failed,
          scan::to_json(scanned).at("findings"), compared.changes};
}

void ScanJob::Output::throw_if_failed() const {
  if (verdict != Verdict::failed) return;
  throw scan::blocking_error(wheel + " did not pass the scan", scan::findings_from_json(findings));
}

}  // namespace felloe::jobs
