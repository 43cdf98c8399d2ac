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
  std::map<std::string, std::string> other_fixes;  // by the situation in which `fix` is no help
};

const std::vector<Rule>& rules();
// Nothing for a rule of a user's scanner.
const Rule* rule_of(const Finding& finding);
// The finding's own fix, or else its rule's. It is empty for a finding of a user's scanner.
std::string fix_of(const Finding& finding);

// Whether the glob matches the id, name or group of the finding's rule.
bool selects(std::string_view pattern, const Finding& finding);

// Whether the member lies where projects keep the data of their tests.
bool holds_test_data(const std::string& path);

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
