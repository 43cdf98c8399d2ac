// A wheel for the stable ABI claims Pythons that did not build it. The job that tests it with the
// Python that did build it also tests it on the oldest that it claims.
#pragma once

#include "jobs/resources.hpp"
#include "jobs/test_job.hpp"
#include "wheel/wheel.hpp"

namespace felloe::jobs {

// The oldest version that both its tag and its Requires-Python allow. Nothing for another wheel.
std::optional<Series> oldest_claimed_python(const wheel::WheelName& name,
                                            const wheel::Metadata& metadata);

class OldestPython {
 public:
  // The arguments must outlast this object.
  OldestPython(const wheel::Wheel& wheel, const TestJob::Spec& spec,
               const FinishJob::Output& finished, bool has_gpu, const Resources& resources);

  // `known` are the findings of the load check on the job's own Python, which are not repeated.
  // Gives none where the wheel claims no older Python, or where another job sees to that.
  scan::Findings test(const scan::Findings& known) const;

 private:
  void test_on(const Interpreter& python, const scan::Findings& known,
               scan::Findings& findings) const;

  const wheel::Wheel& wheel_;
  const TestJob::Spec& spec_;
  const FinishJob::Output& finished_;
  bool has_gpu_;
  const Resources& resources_;
};

}  // namespace felloe::jobs
