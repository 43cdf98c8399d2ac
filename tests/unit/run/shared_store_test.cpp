#include "run/shared_store.hpp"

#include <gtest/gtest.h>

#include "run/delivery.hpp"
#include "run/finished_run.hpp"
#include "run/run_parts.hpp"

namespace felloe::run {
namespace {

SharedStore share(const FinishedRun& made) {
  SharedStore shared(made.cache.path("store").string());
  for (std::size_t build = 0; build < made.run.builds.size(); ++build)
    shared.put_build(made.run, build);
  return shared;
}

LaterOutcome later_test(FinishedRun& made, Verdict verdict, double ended) {
  const engine::Outcome before = made.outcome(0, Step::test);
  made.give_verdict(0, verdict);
  LaterOutcome later{made.run.builds[0].id.text(),
                     made.run.output<jobs::FinishJob>(0)->wheel.sha256, Step::test,
                     made.outcome(0, Step::test)};
  later.outcome.ended = ended;
  made.outcome(0, Step::test) = before;
  return later;
}

TEST(SharedRuns, BuildsComeBackWithTheirVerdicts) {
  FinishedRun made("matrix.python = ['3.12', '3.13']");
  made.give_verdict(1, Verdict::pending);
  const Reports reports = reports_of(share(made).load("first"));
  ASSERT_EQ(reports.size(), 2);
  EXPECT_EQ(reports[0].verdict, Verdict::passed);
  EXPECT_EQ(reports[1].verdict, Verdict::pending);
}

TEST(SharedRuns, AWheelThatWasNeverTestedIsPending) {
  FinishedRun made;
  made.outcome(0, Step::test) = {};
  EXPECT_EQ(reports_of(share(made).load("first"))[0].reason, "it has not been tested");
}

TEST(SharedRuns, OnlyTheScanAndTheTestCanRunElsewhere) {
  const FinishedRun made;
  const auto loaded = share(made).load("first");
  for (const engine::Job& job : loaded.graph.jobs)
    EXPECT_EQ(job.spec.is_null(), job.step < Step::scan) << job.name;
}

TEST(SharedRuns, ACommandThatSignsIsNeverSerialised) {
  const FinishedRun made("matrix.python = '3.12'\nsign.command = 'hsm --pin 918273'");
  EXPECT_EQ(made.run.builds[0].sign.command.reveal(), "hsm --pin 918273");
  EXPECT_FALSE(contains(compact_json(made.run), "918273"));
}

TEST(SharedRuns, AnIdCannotLeaveTheStore) {
  EXPECT_THROW(check_run_id("../other"), Error);
  EXPECT_NO_THROW(check_run_id("nightly-2026.1"));
}

TEST(LaterOutcomes, OneReplacesAPendingTestThoughItsClockIsBehind) {
  FinishedRun made;
  made.give_verdict(0, Verdict::pending);
  made.outcome(0, Step::test).ended = 100;
  apply_later_outcomes(made.run, {later_test(made, Verdict::passed, 50)});
  EXPECT_EQ(reports_of(made.run)[0].verdict, Verdict::passed);
}

TEST(LaterOutcomes, TheNewestVerdictHolds) {
  FinishedRun made;
  apply_later_outcomes(made.run, {later_test(made, Verdict::failed, 20)});
  apply_later_outcomes(made.run, {later_test(made, Verdict::passed, 10)});
  EXPECT_EQ(reports_of(made.run)[0].verdict, Verdict::failed);
}

TEST(LaterOutcomes, APassOfAnEarlierRunUnderTheSameIdDoesNotCount) {
  FinishedRun made;
  made.give_verdict(0, Verdict::pending);
  const LaterOutcome later = later_test(made, Verdict::passed, 10);
  made.run.builds[0].attempt = "second";
  apply_later_outcomes(made.run, {later});
  EXPECT_EQ(reports_of(made.run)[0].verdict, Verdict::pending);
}

TEST(LaterOutcomes, AFailureOfAnEarlierRunOutranksAPassFromTheCache) {
  FinishedRun made;
  const LaterOutcome later = later_test(made, Verdict::failed, 10);
  made.run.builds[0].attempt = "second";
  made.outcome(0, Step::test).state = engine::State::cached;
  made.outcome(0, Step::test).ended = 20;
  apply_later_outcomes(made.run, {later});
  EXPECT_EQ(reports_of(made.run)[0].verdict, Verdict::failed);
}

TEST(LaterOutcomes, OneForOtherBytesDoesNotCount) {
  FinishedRun made;
  made.give_verdict(0, Verdict::pending);
  LaterOutcome later = later_test(made, Verdict::passed, 10);
  later.wheel = std::string(64, '0');
  apply_later_outcomes(made.run, {later});
  EXPECT_EQ(reports_of(made.run)[0].verdict, Verdict::pending);
}

}  // namespace
}  // namespace felloe::run
