#include "scan/gate.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"
#include "scan/rules.hpp"
#include "wheel/stable_name.hpp"

namespace felloe::scan {
namespace {

bool is_level(const std::string& word) {
  return word == "never" || parse_level(word);
}

// `known` has further words to suggest in the hint.
void check_selector(const std::string& pattern, const ScanOptions& options, Strings known) {
  for (const Rule& rule : rules()) extend(known, {rule.id, rule.name, rule.group});
  if (std::ranges::any_of(known, [&](const auto& word) { return glob_match(pattern, word); }))
    return;
  if (!options.scanners.empty()) return;  // their rules cannot be known
  const auto meant = closest(pattern, known);
  throw Error(fmt::format("no rule of the scan is called '{}'", pattern),
              meant ? fmt::format("did you mean {}?", *meant) : "see `felloe scan --list-rules`",
              ExitCode::usage);
}

}  // namespace

std::set<std::string> read_baseline(const fs::path& path, const Strings& rule_ids) {
  const Json json = read_json(path);
  std::set<std::string> fingerprints;
  // An excluded finding is not accepted for good: it comes back when its exclusion goes.
  const auto take = [&](const Json& findings) {
    for (const Json& finding : findings) {
      if (finding.value("state", "") == "excluded") continue;
      if (!glob_match_any(rule_ids, finding.value("rule", ""))) continue;
      fingerprints.insert(finding.at("fingerprint").get<std::string>());
    }
  };
  bool other_version = false;
  try {
    if (json.contains("runs")) {
      for (const Json& run : json.at("runs")) {
        for (const Json& result : run.at("results")) {
          if (result.at("properties").at("state") == "excluded") continue;
          if (!glob_match_any(rule_ids, result.value("ruleId", ""))) continue;
          fingerprints.insert(
              result.at("partialFingerprints").at(fingerprint_key).get<std::string>());
        }
      }
    } else if (json.at("version") != 1) {
      other_version = true;
    } else if (json.contains("wheels")) {
      for (const Json& wheel : json.at("wheels")) take(wheel.at("findings"));
    } else {
      take(json.at("findings"));
    }
  } catch (const Error&) {
    throw Error(fmt::format("{} is not a baseline", path), "make one with --write-baseline");
  }
  if (other_version) fail("{} is a baseline of another version of felloe", path);
  return fingerprints;
}

Exclusion Exclusion::parse(std::string_view text) {
  const auto first = split_once(text, ":");
  const auto second = split_once(first ? first->second : "", ":");
  if (!second) {
    throw Error(fmt::format("the exclusion '{}' is not RULE:PATH:REASON", text),
                "for example 'private-key:demo/tests/*:made for the tests'", ExitCode::usage);
  }
  return {std::string(first->first), std::string(second->first), std::string(trim(second->second))};
}

void check_options(const ScanOptions& options) {
  for (const std::string& word : options.fail_on) {
    if (!is_level(word)) check_selector(word, options, {"note", "warning", "error", "never"});
  }
  for (const Exclusion& exclusion : options.exclusions) {
    check_selector(exclusion.rule, options, {});
    if (trim(exclusion.reason).empty()) {
      throw Error(
          fmt::format("the exclusion of {} in {} needs a reason", exclusion.rule, exclusion.path),
          {}, ExitCode::usage);
    }
  }
}

bool covers(const Exclusion& exclusion, const Finding& finding) {
  return selects(exclusion.rule, finding) && glob_match(exclusion.path, finding.path);
}

Gate::Gate(const ScanOptions& options) : options_(options) {
  check_options(options);
  for (const std::string& word : options.fail_on) {
    if (is_level(word)) {
      level_ = parse_level(word);
    } else {
      chosen_rules_.push_back(word);
    }
  }
  if (!options.baseline.empty()) baseline_ = read_baseline(options.baseline);
}

void Gate::add_to_baseline(const Strings& fingerprints) {
  baseline_.insert(fingerprints.begin(), fingerprints.end());
}

void Gate::judge(Finding& finding) const {
  Sha256 hash;
  hash.field(finding.tool).field(finding.rule).field(level_name(finding.level));
  hash.field(wheel::stable_name(finding.path)).field(std::exchange(finding.subject, {}));
  finding.fingerprint = hash.finish().hex().substr(0, 20);

  const auto exclusion = std::ranges::find_if(
      options_.exclusions, [&](const Exclusion& one) { return covers(one, finding); });
  if (exclusion != options_.exclusions.end()) {
    finding.state = Finding::State::excluded;
    finding.reason = exclusion->reason;
  } else if (finding.state == Finding::State::excluded) {
    return;  // the scanner itself suppressed it
  } else if (baseline_.contains(finding.fingerprint)) {
    finding.state = Finding::State::baseline;
  } else {
    // A note fails only where its own rule is named, not its group.
    const Rule* rule = rule_of(finding);
    const auto chosen = [&](const std::string& pattern) {
      if (finding.level > Level::note) return selects(pattern, finding);
      return pattern == finding.rule || (rule != nullptr && pattern == rule->name);
    };
    const bool not_as_asked = level_ && finding.unhardened && options_.must_be_hardened &&
                              options_.must_be_hardened(finding.path);
    if (not_as_asked) finding.message += ", though build.hardening is on";
    finding.blocking = not_as_asked || (level_ && finding.level >= *level_) ||
                       std::ranges::any_of(chosen_rules_, chosen);
  }
}

}  // namespace felloe::scan
