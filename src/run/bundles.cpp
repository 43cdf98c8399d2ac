#include "run/bundles.hpp"

#include "base/error.hpp"
#include "base/glob.hpp"
#include "jobs/placement.hpp"
#include "run/portable_job.hpp"
#include "store/blobs.hpp"

namespace felloe::run {

Bundles::Bundles(fs::path export_folder, const Strings& results)
    : export_folder_(std::move(export_folder)) {
  for (const fs::path given : results) {
    const bool is_folder = fs::is_directory(given);
    const Strings names = is_folder ? find_matches(given, "**/*.result.json") : Strings{};
    if (is_folder && names.empty()) fail("{} has no file *.result.json", given);
    for (const std::string& name : names)
      results_.push_back({given / name, jobs::read_bundle_result(given / name)});
    if (!is_folder) results_.push_back({given, jobs::read_bundle_result(given)});
  }
}

bool Bundles::direct(engine::Job& test, const jobs::FinishJob::Output& finished) {
  if (export_folder_.empty() && results_.empty()) return true;
  auto placement = test.placement.get<jobs::Placement>();
  placement.exports_bundle = !export_folder_.empty();
  if (placement.exports_bundle) placement.recipe_tree = save_recipe_files(test, placement);
  const jobs::BundleSubject subject =
      jobs::bundle_subject(test.spec.get<jobs::TestJob::Spec>(), finished);
  for (Result& result : results_) {
    const jobs::BundleSubject theirs = result.content.subject();
    if (theirs == subject) {
      result.is_taken = true;
      // Where several machines ran the test, a failure counts.
      if (placement.bundle_result.is_null() || !result.content.failure.empty())
        placement.bundle_result = result.content;
    } else if (theirs.build == subject.build && theirs.stage == subject.stage) {
      result.mismatch = theirs.wheel != subject.wheel ? "another wheel of that build"
                                                      : "another test of that wheel";
    }
  }
  test.placement = placement;
  return placement.exports_bundle || !placement.bundle_result.is_null();
}

std::vector<fs::path> Bundles::deliver(const Run& run) const {
  std::vector<fs::path> files;
  for (std::size_t index = 0; index < run.graph.jobs.size() && !export_folder_.empty(); ++index) {
    const engine::Outcome& outcome = run.outcomes[index];
    if (run.graph.jobs[index].step != Step::test || outcome.state != engine::State::done) continue;
    const auto bundle = outcome.result.output.get<jobs::TestJob::Output>().bundle;
    if (!bundle) continue;
    files.push_back(export_folder_ / bundle->name);
    write_file(files.back(), store::open_blob(bundle->sha256).view().text());
  }
  return files;
}

void Bundles::require_all_taken() const {
  for (const Result& result : results_) {
    if (result.is_taken) continue;
    if (result.mismatch.empty()) {
      throw Error(fmt::format("{} is for {}, whose test is not among those that are due",
                              result.file, result.content.build),
                  "name its wheel or its run; --again also takes a test that has passed");
    }
    throw Error(fmt::format("{} is the result of {}", result.file, result.mismatch),
                "export the test again, from the same source and with the same options");
  }
}

}  // namespace felloe::run
