// From a step to the type of its job.
#pragma once

#include "base/error.hpp"
#include "jobs/environment_job.hpp"
#include "jobs/scan_job.hpp"
#include "jobs/test_job.hpp"

namespace felloe::jobs {

// Calls `visitor` with an empty value of that type.
template <typename Visitor>
auto with_job_type(Step step, const Visitor& visitor) {
  switch (step) {
    case Step::environment:
      return visitor(EnvironmentJob{});
    case Step::dependencies:
      return visitor(DependenciesJob{});
    case Step::sdist:
      return visitor(SdistJob{});
    case Step::compile:
      return visitor(CompileJob{});
    case Step::finish:
      return visitor(FinishJob{});
    case Step::scan:
      return visitor(ScanJob{});
    case Step::test:
      return visitor(TestJob{});
  }
  fail("there is no such step");
}

// The Setup of any job's spec; nothing for a job that has none.
inline std::optional<Setup> setup_of(const Json& spec) {
  return spec.value("setup", std::optional<Setup>());
}

}  // namespace felloe::jobs
