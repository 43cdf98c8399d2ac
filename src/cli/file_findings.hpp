// The rules that read a wheel's files, as `audit` and `repair` run and report them.
#pragma once

#include "cli/command.hpp"
#include "linkage/finding.hpp"
#include "linkage/report.hpp"
#include "scan/file_rules.hpp"

namespace felloe::cli {

class FileFindings {
 public:
  void add_options(std::vector<Option>& options);
  // Call it once the options are read. Throws a usage error for a wrong --accept.
  void settle(unsigned cpu_level);

  // Reads the members as they are, so call it before any edit, which would have to be copied.
  void start(const wheel::Wheel& wheel, const Strings& ignore);
  // Reads the files that a repair took into the wheel.
  void add(const std::vector<linkage::Supplied>& supplied);

  // `name` has the tags that the wheel ends up with. An accepted finding is a note.
  linkage::Findings for_audit(const wheel::WheelName& name) const;
  // One line for each rule.
  Strings warnings(const wheel::WheelName& name) const;
  void throw_if_blocking(const wheel::Wheel& wheel) const;

 private:
  scan::Findings judged(const wheel::WheelName& name) const;

  Strings accepted_;
  scan::ScanOptions options_;
  std::unique_ptr<scan::FileRules> rules_;
};

}  // namespace felloe::cli
