// The table of rules, from data/scan_rules.toml.
#pragma once

#include "scan/scan.hpp"

namespace felloe::scan {

struct Rule {
  std::string id;
  std::string name;
  std::string group;
  Level level = Level::warning;  // the highest that its findings have
  std::string summary;
  std::string fix;
};

const std::vector<Rule>& rules();
// Nothing for a rule of a user's scanner.
const Rule* rule_of(const Finding& finding);

// Whether the glob matches the id, name or group of the finding's rule.
bool selects(std::string_view pattern, const Finding& finding);

// Collects the findings about one member.
class FindingCollector {
 public:
  FindingCollector(std::vector<Finding>& findings, std::string path)
      : findings_(findings), path_(std::move(path)) {}

  // Adds a finding at the rule's level. The reference lasts until the next call.
  Finding& add(std::string_view rule, std::string message, std::string subject = {});

 private:
  std::vector<Finding>& findings_;
  std::string path_;
};

}  // namespace felloe::scan
