#include "publish/gate.hpp"

namespace felloe::publish {
namespace {

// A failure counts against the wheel whichever Python it came with, but a pass only for its own.
std::optional<std::string> objection_to_tests(const BuildEntry& build,
                                              const std::vector<TestRecord>& tests) {
  bool passed = false;
  for (const TestRecord& test : tests) {
    const bool is_own = test.build == build.id;
    if (test.result == Verdict::failed)
      return is_own ? "its test failed" : "its wheel failed the test of " + test.build;
    if (is_own && test.result == Verdict::passed) passed = true;
  }
  if (passed) return std::nullopt;
  return build.reason.empty() ? "it has not been tested" : "it is pending: " + build.reason;
}

}  // namespace

std::string why_there_is_no_wheel(const BuildEntry& build) {
  std::string text = fmt::format("it was {}", build.result);
  if (build.result == Verdict::failed) text = "it failed";
  if (build.result == Verdict::running) text = "it is still running";
  const Strings cause = split_lines(build.reason);
  return cause.empty() ? text : text + ": " + cause[0];
}

Strings objections_to(const BuildEntry& build, const BuildRecord& record, const Strings& branches) {
  Strings objections;
  if (!record.scanned) objections.emplace_back("it has not been scanned");
  if (const auto objection = objection_to_tests(build, record.tests))
    objections.push_back(*objection);
  const std::string& branch = record.source.branch;
  if (!branches.empty() && !glob_match_any(branches, branch)) {
    objections.push_back(fmt::format("it was built from {}, and publish.branches has {}",
                                     branch.empty() ? "no branch" : "the branch " + branch,
                                     join(branches, ", ")));
  }
  return objections;
}

}  // namespace felloe::publish
