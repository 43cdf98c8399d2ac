// Decides which findings block: exclusions, the baseline and the chosen level.
#pragma once

#include <set>

#include "scan/scan.hpp"

namespace felloe::scan {

// Its key among the fingerprints of a SARIF result.
constexpr const char* fingerprint_key = "felloe/v1";

bool covers(const Exclusion& exclusion, const Finding& finding);

// The fingerprints that a baseline accepts, of the rules whose ids match a glob.
std::set<std::string> read_baseline(const fs::path& path, const Strings& rule_ids = {"*"});

class Gate {
 public:
  // Reads the baseline. `options` must outlive this.
  explicit Gate(const ScanOptions& options);

  void add_to_baseline(const Strings& fingerprints);

  // Sets the fingerprint, the state and whether it blocks.
  void judge(Finding& finding) const;

 private:
  const ScanOptions& options_;
  std::optional<Level> level_ = Level::error;
  Strings chosen_rules_;
  std::set<std::string> baseline_;
};

}  // namespace felloe::scan
