// Scans the finished wheel for what should not be shipped.
#pragma once

#include "jobs/finish_job.hpp"

namespace felloe::jobs {

struct ScanJob {
  static constexpr Step step = Step::scan;

  // It has no Setup, since it always runs on this machine and in no environment.
  struct Spec {
    recipe::Scan scan;
    Strings secrets;  // names and globs of the variables whose values must not be in the wheel
    bool must_be_hardened = false;
    bool allows_executable_stack = false;
    unsigned cpu_level = 1;
    Variables files;         // as in Setup
    std::string size_limit;  // publish.size-limit
  };
  struct Needs {
    FinishJob::Output finish;
  };
  struct Output {
    std::string wheel;
    Verdict verdict = Verdict::pending;  // passed or failed, once it has run
    Json findings = Json::array();       // as `felloe scan --json` gives them
    Strings changes;                     // since scan.last-release

    Strings trees() const { return {}; }
    void throw_if_failed() const;
  };

  static Spec spec_of(const recipe::Build& build);
  static Output run(const Spec& spec, const Needs& needs, const Resources& resources);
};
FELLOE_FIELDS(ScanJob::Spec, scan, secrets, must_be_hardened, allows_executable_stack, cpu_level,
              files, size_limit)
FELLOE_FIELDS(ScanJob::Needs, finish)
FELLOE_FIELDS(ScanJob::Output, wheel, verdict, findings, changes)

}  // namespace felloe::jobs
