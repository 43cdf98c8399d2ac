// `felloe test --export` and `--import`: the test jobs of a run, for another machine.
#pragma once

#include "jobs/test_bundle.hpp"
#include "run/run.hpp"

namespace felloe::run {

class Bundles {
 public:
  // Both may be empty, and the tests then run here. `results` are files, or folders of them.
  Bundles(fs::path export_folder, const Strings& results);

  // Tells a test job that is due what to do in place of testing. False where it has no result, and
  // so is not to run.
  bool direct(engine::Job& test, const jobs::FinishJob::Output& finished);
  // Copies the bundles that a run has made into the folder, and returns their paths.
  std::vector<fs::path> deliver(const Run& run) const;
  // Throws for a result that no job has taken.
  void require_all_taken() const;

 private:
  struct Result {
    fs::path file;
    jobs::BundleResult content;
    bool is_taken = false;
    std::string mismatch;  // with the job of its build and stage
  };

  fs::path export_folder_;
  std::vector<Result> results_;
};

}  // namespace felloe::run
