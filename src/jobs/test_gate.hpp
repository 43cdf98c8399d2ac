// The part of [scan] that judges a test's findings. Only that is in the test's key, so that
// accepting a finding of the scan does not run the test again.
#pragma once

#include "recipe/build.hpp"
#include "scan/scan.hpp"

namespace felloe::jobs {

struct TestGate {
  std::vector<recipe::Options> exclude;
  Strings fail_on;
  Strings baseline;  // fingerprints

  // An error of the load check is a failed test, so `fail-on = "never"` is left out.
  static TestGate of(const recipe::Scan& scan);
  void read_baseline(const fs::path& file);

  bool empty() const { return exclude.empty() && fail_on.empty() && baseline.empty(); }
  scan::Findings judged(scan::Findings findings) const;
};
FELLOE_FIELDS(TestGate, exclude, fail_on, baseline)

}  // namespace felloe::jobs
