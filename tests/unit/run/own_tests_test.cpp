#include "run/own_tests.hpp"

#include <gtest/gtest.h>

namespace felloe::run {
namespace {

RunBuild build_with_test(const std::string& digest, unsigned minor = 12) {
  return {.id = {{.version = {3, minor}}, {.platform_label = "linux_x86_64"}},
          .settings = {{"test.command", digest}},
          .test_digest = digest};
}

BuildRecord record_with(Verdict verdict) {
  const std::string id = build_with_test("own").id.text();
  return {.wheel = {.sha256 = "bytes"}, .tests = {{id, verdict}}, .own_tests = {{id, "own"}}};
}

Verdict after_later_test(Verdict recorded, const std::string& digest, Verdict found) {
  BuildRecord record = record_with(recorded);
  const RunBuild build = build_with_test(digest);
  add_later_test(record, build, {build.id.text(), found});
  return record.tests.at(0).result;
}

TEST(LaterTests, OnlyTheBuildsOwnTestPassesIt) {
  EXPECT_EQ(after_later_test(Verdict::pending, "own", Verdict::passed), Verdict::passed);
  EXPECT_EQ(after_later_test(Verdict::pending, "other", Verdict::passed), Verdict::pending);
}

TEST(LaterTests, AnyTestFailsIt) {
  EXPECT_EQ(after_later_test(Verdict::passed, "other", Verdict::failed), Verdict::failed);
}

TEST(LaterTests, AFailureOutlastsAWeakerCheck) {
  EXPECT_EQ(after_later_test(Verdict::failed, "other", Verdict::passed), Verdict::failed);
  EXPECT_EQ(after_later_test(Verdict::failed, "own", Verdict::pending), Verdict::failed);
}

TEST(LaterTests, TheOwnTestCountsOnAnotherPythonToo) {
  EXPECT_TRUE(is_own_test(record_with(Verdict::passed), build_with_test("own", 14)));
  EXPECT_FALSE(is_own_test(record_with(Verdict::passed), build_with_test("other", 14)));
}

TEST(LaterTests, ARecordWithoutDigestsGoesByTheTestsKeys) {
  const BuildRecord record{.settings = {{"build.type", "debug"}, {"test.command", "own"}}};
  EXPECT_TRUE(is_own_test(record, build_with_test("own")));
  EXPECT_FALSE(is_own_test(record, build_with_test("other")));
}

TEST(NewRecords, KeepAFailureOfTheSameBytesUntilAPass) {
  BuildRecord pending = record_with(Verdict::pending);
  BuildRecord passed = record_with(Verdict::passed);
  carry_failures_over(record_with(Verdict::failed), pending);
  carry_failures_over(record_with(Verdict::failed), passed);
  EXPECT_EQ(pending.tests.at(0).result, Verdict::failed);
  EXPECT_EQ(passed.tests.at(0).result, Verdict::passed);
}

TEST(NewRecords, KeepNoFailureOfOtherBytes) {
  BuildRecord record = record_with(Verdict::pending);
  record.wheel.sha256 = "other bytes";
  carry_failures_over(record_with(Verdict::failed), record);
  EXPECT_EQ(record.tests.at(0).result, Verdict::pending);
}

}  // namespace
}  // namespace felloe::run
