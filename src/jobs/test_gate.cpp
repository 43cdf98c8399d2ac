#include "jobs/test_gate.hpp"

#include <algorithm>

#include "jobs/options.hpp"
#include "scan/gate.hpp"
#include "scan/rules.hpp"

namespace felloe::jobs {
namespace {

// The rules of the load check, and of the test on the oldest Python.
const Strings rules_of_tests{"FE60??", "FE702?"};

bool selects_rule_of_tests(const std::string& pattern) {
  return std::ranges::any_of(scan::rules(), [&](const scan::Rule& rule) {
    return glob_match_any(rules_of_tests, rule.id) && scan::selects(pattern, {.rule = rule.id});
  });
}

}  // namespace

TestGate TestGate::of(const recipe::Scan& scan) {
  TestGate gate;
  for (const scan::Exclusion& exclusion : scan_options(scan).exclusions) {
    if (!selects_rule_of_tests(exclusion.rule)) continue;
    gate.exclude.push_back(
        {{"rule", {exclusion.rule}}, {"path", {exclusion.path}}, {"reason", {exclusion.reason}}});
  }
  for (const std::string& word : scan.fail_on) {
    if (scan::parse_level(word) || selects_rule_of_tests(word)) gate.fail_on.push_back(word);
  }
  return gate;
}

void TestGate::read_baseline(const fs::path& file) {
  const std::set<std::string> fingerprints = scan::read_baseline(file, rules_of_tests);
  baseline.assign(fingerprints.begin(), fingerprints.end());
}

scan::Findings TestGate::judged(scan::Findings findings) const {
  const scan::ScanOptions options = scan_options({.fail_on = fail_on, .exclude = exclude});
  scan::Gate gate(options);
  gate.add_to_baseline(baseline);
  for (scan::Finding& finding : findings) gate.judge(finding);
  return findings;
}

}  // namespace felloe::jobs
