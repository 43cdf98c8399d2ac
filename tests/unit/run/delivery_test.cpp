#include "run/delivery.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "run/finished_run.hpp"

namespace felloe::run {
namespace {

constexpr const char* delivered_name = "demo-1-cp312-cp312-linux_x86_64.whl";
constexpr const char* two_pythons = "matrix.python = ['3.12', '3.13']";

Reports deliver(const FinishedRun& made) {
  Delivery delivery(made.run, made.cache.path("out"));
  delivery.update();
  delivery.close();
  return delivery.reports();
}

Strings delivered_wheels(const FinishedRun& made) {
  Strings names;
  for (const auto& entry : fs::recursive_directory_iterator(made.cache.path("out"))) {
    if (entry.path().extension() == ".whl")
      names.push_back(entry.path().lexically_relative(made.cache.path("out")).generic_string());
  }
  std::ranges::sort(names);
  return names;
}

void share_one_wheel(FinishedRun& made) {
  made.give_wheel(0, "cp312-abi3", "stable");
  made.give_wheel(1, "cp312-abi3", "stable");
}

TEST(Delivering, AWheelThatPassedLiesAtTheTopWithItsRecord) {
  const FinishedRun made;
  const Reports reports = deliver(made);
  EXPECT_EQ(delivered_wheels(made), Strings{delivered_name});
  const BuildRecord record = read_build_record(made.cache.path("out") / reports[0].record);
  EXPECT_TRUE(record.scanned);
  EXPECT_EQ(record.tests.at(0).result, Verdict::passed);
  EXPECT_EQ(record.wheel.sha256, reports[0].sha256);
}

TEST(Delivering, AFailedTestDeliversNothing) {
  FinishedRun made;
  made.give_verdict(0, Verdict::failed, "it broke");
  EXPECT_EQ(deliver(made)[0].failed_job, made.run.graph.find(0, Step::test));
  EXPECT_EQ(delivered_wheels(made), Strings{});
  EXPECT_EQ(read_run_record(run_record_path(made.cache.path("out"))).builds[0].reason, "it broke");
}

TEST(Delivering, APendingWheelWaitsInAFolderOfItsOwn) {
  FinishedRun made;
  made.give_verdict(0, Verdict::pending, "it needs a GPU");
  EXPECT_EQ(deliver(made)[0].reason, "it needs a GPU");
  EXPECT_EQ(delivered_wheels(made), Strings{std::string("pending/") + delivered_name});
}

TEST(Delivering, ALaterPassTakesTheWheelOutOfPending) {
  FinishedRun made;
  made.give_verdict(0, Verdict::pending);
  deliver(made);
  made.give_verdict(0, Verdict::passed);
  deliver(made);
  EXPECT_EQ(delivered_wheels(made), Strings{delivered_name});
}

TEST(Delivering, StoppingBeforeTheScanGivesAnUntestedWheelThatIsNotScanned) {
  FinishedRun made;
  made.run.settings.until = Step::finish;
  const Reports reports = deliver(made);
  EXPECT_EQ(delivered_wheels(made), Strings{std::string("untested/") + delivered_name});
  EXPECT_FALSE(read_build_record(made.cache.path("out") / reports[0].record).scanned);
}

TEST(Delivering, StoppingAfterCompilingGivesTheUnrepairedWheel) {
  FinishedRun made;
  made.run.settings.until = Step::compile;
  EXPECT_EQ(deliver(made)[0].tag, "unrepaired");
}

TEST(Delivering, StoppingBeforeCompilingGivesNoWheel) {
  FinishedRun made;
  made.run.settings.until = Step::environment;
  EXPECT_EQ(deliver(made)[0].verdict, Verdict::stopped);
}

TEST(Delivering, ACancelledJobCancelsItsBuild) {
  FinishedRun made;
  made.outcome(0, Step::test).state = engine::State::cancelled;
  EXPECT_EQ(deliver(made)[0].verdict, Verdict::cancelled);
}

TEST(Delivering, ASharedWheelWaitsForEveryPythonsTest) {
  FinishedRun made(two_pythons);
  share_one_wheel(made);
  made.outcome(1, Step::test) = {};
  EXPECT_EQ(deliver(made)[0].verdict, Verdict::running);
}

TEST(Delivering, AWheelOfOnePythonWaitsForNoOther) {
  FinishedRun made(two_pythons);
  made.outcome(1, Step::test) = {};
  EXPECT_EQ(deliver(made)[0].verdict, Verdict::passed);
}

TEST(Delivering, ASharedWheelIsWithheldWhereOnePythonFails) {
  FinishedRun made(two_pythons);
  share_one_wheel(made);
  made.give_verdict(1, Verdict::failed);
  EXPECT_EQ(deliver(made)[0].verdict, Verdict::withheld);
  EXPECT_EQ(delivered_wheels(made), Strings{});
}

TEST(Delivering, TheRecordOfASharedWheelHasEveryTest) {
  FinishedRun made(two_pythons);
  share_one_wheel(made);
  const Reports reports = deliver(made);
  EXPECT_EQ(read_build_record(made.cache.path("out") / reports[1].record).tests.size(), 2);
}

TEST(Delivering, TwoDifferentWheelsOfOneNameAreRefused) {
  FinishedRun made(std::string(two_pythons) + "\nbuild.env.FOR = '{python}'");
  made.give_wheel(0, "py3-none", "one");
  made.give_wheel(1, "py3-none", "another");
  const Reports reports = deliver(made);
  EXPECT_EQ(reports[1].verdict, Verdict::failed);
  EXPECT_TRUE(contains(reports[1].reason, "with other content"));
}

TEST(Delivering, VariantsWithOneFileNameGetAFolderEach) {
  const FinishedRun made("matrix = { python = '3.12', blas = ['mkl', 'open-blas'] }");
  deliver(made);
  EXPECT_EQ(delivered_wheels(made), (Strings{std::string("mkl/") + delivered_name,
                                             std::string("open-blas/") + delivered_name}));
}

TEST(Delivering, AWheelOfAnEarlierRunsVariantStays) {
  FinishedRun made;
  deliver(made);
  made.run.builds[0].id.variant.labels = {"other"};
  made.give_wheel(0, "cp312-cp312", "other content");
  deliver(made);
  EXPECT_EQ(delivered_wheels(made).size(), 2);
}

TEST(Delivering, AnOutputFolderThatIsAFileIsRefused) {
  const FinishedRun made;
  write_file(made.cache.path("out"), "");
  EXPECT_THROW(deliver(made), Error);
}

}  // namespace
}  // namespace felloe::run
