#include "cli/file_findings.hpp"

#include <algorithm>

#include "base/file.hpp"
#include "base/parallel.hpp"
#include "wheel/wheel.hpp"

namespace felloe::cli {

void FileFindings::add_options(std::vector<Option>& options) {
  options.push_back({"--accept", &accepted_, "RULE:PATH:REASON",
                     "Accept the findings of a rule that reads the files, in matching members"});
}

void FileFindings::settle(unsigned cpu_level) {
  for (const std::string& text : accepted_)
    options_.exclusions.push_back(scan::Exclusion::parse(text));
  options_.cpu_level = cpu_level;
  // Both commands judge that mark themselves, since it decides the tag.
  options_.skipped_rules = {scan::cpu_mark_rule};
  scan::check_options(options_);
}

void FileFindings::start(const wheel::Wheel& wheel, const Strings& ignore) {
  rules_ = std::make_unique<scan::FileRules>(wheel.name(), options_);
  rules_->examine(wheel, ignore);
}

void FileFindings::add(const std::vector<linkage::Supplied>& supplied) {
  parallel_for(supplied.size(), [&](std::size_t i) {
    const linkage::Supplied& file = supplied[i];
    if (file.member.empty() || !fs::is_regular_file(file.source)) return;
    rules_->examine(file.member, {.bytes = MappedFile(file.source).view(), .mapped = true},
                    file.name);
  });
}

scan::Findings FileFindings::judged(const wheel::WheelName& name) const {
  scan::Findings findings = rules_->findings(name);
  scan::judge(findings, options_);
  return findings;
}

linkage::Findings FileFindings::for_audit(const wheel::WheelName& name) const {
  linkage::Findings findings;
  for (const scan::Finding& finding : judged(name)) {
    const scan::Rule& rule = *scan::rule_of(finding);
    if (finding.state == scan::Finding::State::open) {
      findings.push_back(
          {rule.name, finding.blocking ? linkage::Level::error : linkage::Level::warning,
           finding.path, fmt::format("{} ({}). {}", finding.message, rule.id, rule.fix)});
    } else {
      findings.push_back({rule.name, linkage::Level::note, finding.path,
                          fmt::format("{} (accepted: {})", finding.message, finding.reason)});
    }
  }
  return findings;
}

Strings FileFindings::warnings(const wheel::WheelName& name) const {
  return scan::warning_lines(judged(name));
}

void FileFindings::throw_if_blocking(const wheel::Wheel& wheel) const {
  const scan::Findings findings = judged(wheel.name());
  const auto first = std::ranges::find_if(findings, &scan::Finding::blocking);
  if (first == findings.end()) return;
  const scan::Rule& rule = *scan::rule_of(*first);
  throw Error(scan::blocking_error(wheel.path().filename().string(), findings).what(),
              fmt::format("{} To accept it, pass --accept '{}:*:REASON'.", rule.fix, rule.name));
}

}  // namespace felloe::cli
