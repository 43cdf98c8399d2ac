#include "run/leaks.hpp"

#include "base/named_secrets.hpp"
#include "jobs/further_scans.hpp"
#include "jobs/job_types.hpp"
#include "jobs/options.hpp"
#include "recipe/build_json.hpp"
#include "recipe/placeholders.hpp"
#include "scan/rules.hpp"
#include "store/cache.hpp"

namespace felloe::run {
namespace {

using scan::Findings;

recipe::Build recorded_settings(const Run& run, std::size_t build) {
  recipe::Build recorded;
  recipe::read_settings(run.builds[build].settings, recorded);
  return recorded;
}

void add_reasons(const Findings& findings, Strings& reasons) {
  for (const scan::Finding& finding : findings) {
    const bool counts = finding.blocking || finding.level == scan::Level::error;
    if (!counts || finding.state != scan::Finding::State::open) continue;
    const std::string reason = mask_secrets(
        finding.path.empty() ? finding.message : finding.path + " holds " + finding.message);
    if (scan::selects("secrets", finding) && !has(reasons, reason)) reasons.push_back(reason);
  }
}

void judge_and_add(const Run& run, std::size_t build, Findings findings, Strings& reasons) {
  if (findings.empty()) return;
  const recipe::Scan settings = recorded_settings(run, build).scan;
  scan::ScanOptions options = jobs::scan_options(settings);
  options.scanners = settings.command;
  // A run from a store may name a baseline that is not on this machine.
  const fs::path baseline = recipe::recipe_path(run.recipe_folder, settings.baseline);
  if (fs::exists(baseline)) options.baseline = baseline;
  scan::judge(findings, options);
  add_reasons(findings, reasons);
}

// Nothing where no scan has given a verdict.
std::optional<Findings> scan_findings(const Run& run, std::size_t build) {
  const auto scanned = run.output<jobs::ScanJob>(build);
  if (!scanned || scanned->verdict == Verdict::pending) return std::nullopt;
  return scan::findings_from_json(scanned->findings);
}

}  // namespace

Strings known_leaks(const Run& run, std::size_t build) {
  Strings reasons;
  if (const auto findings = scan_findings(run, build)) {
    add_reasons(*findings, reasons);
  } else if (const auto finished = run.output<jobs::FinishJob>(build)) {
    judge_and_add(run, build, jobs::as_findings(finished->held_secrets), reasons);
  } else if (const auto compiled = run.output<jobs::CompileJob>(build)) {
    judge_and_add(run, build, jobs::as_findings(compiled->held_secrets), reasons);
  }
  return reasons;
}

Strings find_leaks(const Run& run, std::size_t build, const Variables& inputs) {
  Strings reasons = known_leaks(run, build);
  const engine::Job& finish = run.graph.jobs[run.graph.find(build, Step::finish).value()];
  const Variables secrets = secrets_to_search_for(finish.placement.get<jobs::Placement>().secrets);
  const auto finished = run.output<jobs::FinishJob>(build).value();

  Variables unread = inputs;
  if (!scan_findings(run, build)) {
    judge_and_add(run, build,
                  scan::find_secrets(cache_entry("blobs", finished.wheel.sha256),
                                     jobs::files_of({{"extras", finished.extras}}), secrets),
                  reasons);
    for (const auto& [kind, file] : finished.further) {
      const fs::path blob = cache_entry("blobs", file.sha256);
      const scan::NamedFiles files{{jobs::finding_path(kind, file.name), blob}};
      judge_and_add(run, build,
                    kind == FileKind::wheel ? scan::find_secrets(blob, {}, secrets)
                                            : scan::find_values({}, files, secrets),
                    reasons);
    }
    unread["symbols"] = finished.symbols;
  }
  const scan::NamedFiles files = jobs::files_of(unread);
  judge_and_add(run, build, scan::find_values({}, files, secrets), reasons);

  const Variables blobs = run.output<jobs::CompileJob>(build).value().source_secrets;
  jobs::HeldSecrets held;
  for (const auto& [path, file] : files) {
    const auto found = blobs.find(file.filename().string());
    if (found != blobs.end()) held.push_back({path, found->second});
  }
  judge_and_add(run, build, jobs::as_findings(held), reasons);
  return reasons;
}

}  // namespace felloe::run
