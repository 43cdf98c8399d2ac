// A test for a machine that felloe does not run on, such as a Mac.
//
// The test job writes all that it would do into a ZIP file that Python can run; its program is
// data/python/run_bundle.py. That writes down what happened. A later run of the same job takes the
// result in place of testing, and judges it by the same rules.
#pragma once

#include "jobs/load_plan.hpp"
#include "jobs/test_job.hpp"

namespace felloe::jobs {

// What a bundle and its result are about. A result counts for no other bytes and no other test.
struct BundleSubject {
  std::string build, stage;
  std::string wheel;  // its SHA-256
  std::string test;   // a digest of the job's spec, and of all the files that it installs
  bool operator==(const BundleSubject&) const = default;
};
FELLOE_FIELDS(BundleSubject, build, stage, wheel, test)

// The file NAME.result.json. Users may keep it, so a field may be added but none may go.
struct BundleResult {
  static constexpr unsigned newest_format = 1;
  unsigned format = 0;
  std::string build, stage, wheel, test;  // as in BundleSubject
  std::string failure;                    // empty where every command passed
  std::optional<RuntimeFacts> runtime;
  std::vector<std::vector<LoadOutcome>> loading;  // for each wheel
  Strings warnings;

  BundleSubject subject() const { return {build, stage, wheel, test}; }
};
FELLOE_FIELDS(BundleResult, format, build, stage, wheel, test, failure, runtime, loading, warnings)

// Throws an error that names the file where it is no such result.
BundleResult read_bundle_result(const fs::path& file);

BundleSubject bundle_subject(const TestJob::Spec& spec, const FinishJob::Output& finished);

StoredFile write_test_bundle(const TestJob::Spec& spec, const FinishJob::Output& finished,
                             const Resources& resources);

// Those of the load check, which are not yet judged.
scan::Findings findings_of(const BundleResult& result, const TestJob::Spec& spec,
                           const FinishJob::Output& finished, const Resources& resources);

}  // namespace felloe::jobs
