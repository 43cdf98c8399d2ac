#include <gtest/gtest.h>

#include "jobs/load_findings.hpp"
#include "jobs/oldest_python.hpp"
#include "jobs/test_gate.hpp"
#include "scan/rules.hpp"

namespace felloe::jobs {
namespace {

std::string verdict(const LoadStep& step, const LoadOutcome& outcome, bool has_command = true) {
  const scan::Findings findings = load_findings({.steps = {step}}, {outcome}, has_command);
  if (findings.empty()) return "";
  return fmt::format("{} {}", scan::level_name(findings[0].level),
                     scan::rule_of(findings[0])->name);
}

TEST(LoadFindings, OnlyTheMainPackageMayNotNeedAnOptionalOne) {
  const LoadOutcome lacking{.ending = LoadEnding::failed, .missing_package = "pandas"};
  EXPECT_EQ(verdict({.kind = LoadKind::package}, lacking), "error import-fails");
  EXPECT_EQ(verdict({.kind = LoadKind::package, .is_secondary = true}, lacking),
            "warning optional-package");
  EXPECT_EQ(verdict({.kind = LoadKind::module}, lacking), "warning optional-package");
  EXPECT_EQ(verdict({.kind = LoadKind::script, .target = "a:b"}, lacking),
            "error entry-point-fails");
}

TEST(LoadFindings, AWheelThatNothingLoadedDoesNotPass) {
  const LoadOutcome no_driver{.ending = LoadEnding::failed, .absent_library = "libcuda.so.1"};
  EXPECT_EQ(verdict({.kind = LoadKind::package}, no_driver, false), "error import-fails");
  EXPECT_EQ(verdict({.kind = LoadKind::package}, no_driver, true), "warning not-loaded");
}

TEST(LoadFindings, AnIllegalInstructionIsAFaultWhereThePackageRunsIt) {
  const LoadOutcome illegal{.ending = LoadEnding::crashed, .lacks_instruction = true};
  EXPECT_EQ(verdict({.kind = LoadKind::package}, illegal), "error import-fails");
  EXPECT_EQ(verdict({.kind = LoadKind::module}, illegal), "warning not-loaded");
}

TEST(TestGate, HasOnlyWhatCanSelectItsRules) {
  const auto accepting = [](const std::string& rule) {
    return TestGate::of({.exclude = {{{"rule", {rule}}, {"reason", {"known"}}}}});
  };
  for (const char* rule : {"FE6001", "loading", "abi3-*", "portability", "*"})
    EXPECT_FALSE(accepting(rule).empty()) << rule;
  for (const char* rule : {"BA3011", "release", "a-scanners-rule"})
    EXPECT_TRUE(accepting(rule).empty()) << rule;
  EXPECT_EQ(TestGate::of({.fail_on = {"never", "hardening", "enables-gil"}}).fail_on,
            Strings{"enables-gil"});
}

std::string oldest(const std::string& tags, const std::string& metadata = "") {
  const auto python = oldest_claimed_python(wheel::WheelName::parse("a-1-" + tags + "-any.whl"),
                                            wheel::Metadata::parse(metadata));
  return python ? python->text() : "";
}

TEST(OldestPython, IsWhatTheTagAndTheMetadataAllow) {
  EXPECT_EQ(oldest("cp39-abi3"), "3.9");
  EXPECT_EQ(oldest("cp310.cp39-abi3"), "3.9");
  EXPECT_EQ(oldest("cp37-abi3", "Requires-Python: >=3.9.2,!=3.9.*\n"), "3.10");
  EXPECT_EQ(oldest("cp311-abi3", "Requires-Python: >=3.8\n"), "3.11");
  EXPECT_EQ(oldest("cp312-cp312"), "");
}

}  // namespace
}  // namespace felloe::jobs
