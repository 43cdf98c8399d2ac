#include "engine/scheduler.hpp"

#include <gtest/gtest.h>

#include "engine/fake_launcher.hpp"
#include "store/cache.hpp"
#include "temporary_cache.hpp"

namespace felloe::engine {
namespace {

class SchedulerTest : public testing::Test {
 protected:
  // Each job's spec holds its name, so no two have the same key.
  Job& add(const std::string& name, std::vector<std::size_t> needs = {}) {
    const auto step = static_cast<Step>(std::min<std::size_t>(jobs.size(), 5));
    return jobs.emplace_back(
        Job{.name = name, .step = step, .spec = {{"name", name}}, .needs = std::move(needs)});
  }

  // A new run over the same cache.
  void run() {
    launcher.launches.clear();
    outcomes.clear();
    run_graph(jobs, outcomes, options, hooks, launcher);
  }

  std::vector<State> states() const {
    std::vector<State> all;
    for (const Outcome& outcome : outcomes) all.push_back(outcome.state);
    return all;
  }

  TemporaryCache cache;
  std::vector<Job> jobs;
  std::vector<Outcome> outcomes;
  RunOptions options{.project = "demo", .program = "first", .cores = 4};
  std::string outside = "as it was";
  Hooks hooks{.observe = [this](const Observation&) { return outside; }};
  FakeLauncher launcher;
};

TEST_F(SchedulerTest, AJobStartsOnceItsNeedsHaveEnded) {
  add("a");
  add("b", {0});
  run();
  EXPECT_GE(launcher.of("b").started, launcher.of("a").ended);
  EXPECT_EQ(states(), (std::vector{State::done, State::done}));
}

TEST_F(SchedulerTest, AJobIsGivenTheOutputsOfItsNeedsByTheirSteps) {
  add("a");
  add("b", {0});
  launcher.scripts["a"].result.output = {{"answer", 42}};
  run();
  EXPECT_EQ(compact_json(launcher.of("b").task.needs), R"({"environment":{"answer":42}})");
}

TEST_F(SchedulerTest, AFailureBlocksWhatFollowsAndNothingElse) {
  add("a");
  add("b", {0});
  add("c", {1});
  add("other");
  launcher.scripts["a"].failures = 1;
  run();
  EXPECT_EQ(states(), (std::vector{State::failed, State::blocked, State::blocked, State::done}));
}

TEST_F(SchedulerTest, AFailedGateBlocksAJob) {
  add("scan");
  add("test").gates = {0};
  launcher.scripts["scan"].failures = 1;
  run();
  EXPECT_EQ(outcomes[1].state, State::blocked);
}

TEST_F(SchedulerTest, TheOutputOfAGateIsInNoKey) {
  add("scan").always = true;
  add("test").gates = {0};
  run();
  launcher.scripts["scan"].result.output = "other findings";
  run();
  EXPECT_EQ(launcher.names(), Strings{"scan"});
}

TEST_F(SchedulerTest, AJobThatOnlyGoesAfterAnotherRunsThoughThatFails) {
  add("a");
  add("b").after = {0};
  launcher.scripts["a"].failures = 1;
  run();
  EXPECT_FALSE(launcher.overlap("a", "b"));
  EXPECT_EQ(outcomes[1].state, State::done);
}

TEST_F(SchedulerTest, FailFastStopsRunningJobsAndStartsNoMore) {
  add("bad");
  add("slow");
  add("later", {1});
  launcher.scripts["bad"].failures = 1;
  launcher.scripts["slow"].seconds = 100;
  options.fail_fast = true;
  run();
  EXPECT_EQ(states(), (std::vector{State::failed, State::cancelled, State::cancelled}));
}

TEST_F(SchedulerTest, AJobThatCannotStartFailsWithTheLaunchersHint) {
  add("a");
  launcher.scripts["a"].cannot_start = true;
  run();
  EXPECT_EQ(outcomes[0].state, State::failed);
  EXPECT_EQ(outcomes[0].hint, "make some");
}

TEST_F(SchedulerTest, OneCoreRunsOneJobAtATime) {
  add("a");
  add("b");
  options.cores = 1;
  run();
  EXPECT_FALSE(launcher.overlap("a", "b"));
}

TEST_F(SchedulerTest, ParallelJobsShareTheCores) {
  add("a").parallel = true;
  add("b").parallel = true;
  options.cores = 5;
  run();
  EXPECT_EQ(launcher.of("a").task.attempt.cores, 3);
  EXPECT_EQ(launcher.of("b").task.attempt.cores, 2);
}

TEST_F(SchedulerTest, AShortJobGoesFirstAndTakesNoCoreFromALongOne) {
  add("long").parallel = true;
  add("short");
  run();
  EXPECT_EQ(launcher.names(), (Strings{"short", "long"}));
  EXPECT_EQ(launcher.of("long").task.attempt.cores, 4);
}

TEST_F(SchedulerTest, AJobThatSharesTheCoresHoldsBackNoLaterOne) {
  add("first").parallel = true;
  add("short");
  add("later", {1}).parallel = true;
  launcher.scripts["first"].seconds = 100;
  hooks.shares_cores = [](std::size_t) { return true; };
  run();
  EXPECT_TRUE(launcher.overlap("first", "later"));
  EXPECT_EQ(launcher.of("later").task.attempt.cores, 2);
}

TEST_F(SchedulerTest, AJobStartsEarlyOnceItCanGainAndStillEndsLast) {
  add("first");
  add("later").after = {0};
  launcher.scripts["first"].seconds = 100;
  hooks.may_start_early = [&](std::size_t) {
    return launcher.now() > launcher.of("first").started + 10;
  };
  run();
  EXPECT_NEAR(launcher.of("later").started - launcher.of("first").started, 10, 1);
  EXPECT_GE(outcomes[1].ended, outcomes[0].ended);
}

TEST_F(SchedulerTest, AnEarlyJobsFailureDoesNotCountWhereItWasNotNeeded) {
  add("first");
  add("later").after = {0};
  launcher.scripts["first"].seconds = 100;
  launcher.scripts["later"].failures = 1;
  hooks.may_start_early = [](std::size_t) { return true; };
  hooks.substitute = [&](std::size_t index) {
    return index == 1 && outcomes[0].succeeded() ? std::optional<std::size_t>(0) : std::nullopt;
  };
  run();
  EXPECT_TRUE(launcher.overlap("first", "later"));
  EXPECT_EQ(states(), (std::vector{State::done, State::cached}));
}

TEST_F(SchedulerTest, AJobThatShouldWaitLetsOthersPass) {
  add("first");
  add("held");
  add("other");
  hooks.should_wait = [&](std::size_t index) { return index == 1 && !outcomes[0].over(); };
  run();
  EXPECT_FALSE(launcher.overlap("first", "held"));
  EXPECT_TRUE(launcher.overlap("first", "other"));
  EXPECT_EQ(outcomes[1].state, State::done);
}

TEST_F(SchedulerTest, JobsOfOneExclusiveGroupNeverOverlap) {
  add("a").exclusive = "gpu";
  add("b").exclusive = "gpu";
  add("c");
  run();
  EXPECT_FALSE(launcher.overlap("a", "b"));
  EXPECT_TRUE(launcher.overlap("a", "c"));
}

TEST_F(SchedulerTest, AJobPastItsTimeLimitIsStopped) {
  add("a").timeout = 8;
  launcher.scripts["a"].seconds = 100;
  run();
  EXPECT_EQ(outcomes[0].error, "timed out after 8.0 s");
  EXPECT_FALSE(launcher.of("a").killed);
}

TEST_F(SchedulerTest, AJobThatWillNotStopIsKilled) {
  add("a").timeout = 1;
  launcher.scripts["a"] = {.seconds = 100, .ignores_stop = true};
  run();
  EXPECT_TRUE(launcher.of("a").killed);
}

TEST_F(SchedulerTest, ASuccessAfterTheTimeLimitDoesNotCount) {
  add("a").timeout = 1;
  launcher.scripts["a"] = {.seconds = 5, .ignores_stop = true};
  run();
  EXPECT_EQ(outcomes[0].state, State::failed);
}

TEST_F(SchedulerTest, ARetryIsToldToTrustNoCache) {
  add("a");
  launcher.scripts["a"].failures = 1;
  options.retries = 2;
  run();
  ASSERT_EQ(launcher.launches.size(), 2);
  EXPECT_FALSE(launcher.launches[0].task.attempt.retry);
  EXPECT_TRUE(launcher.launches[1].task.attempt.retry);
  EXPECT_EQ(outcomes[0].reasons, Strings{"it failed: it broke"});
}

TEST_F(SchedulerTest, RetriesRunOut) {
  add("a");
  launcher.scripts["a"].failures = 9;
  options.retries = 2;
  run();
  EXPECT_EQ(outcomes[0].attempts, 3);
  EXPECT_EQ(outcomes[0].state, State::failed);
}

TEST_F(SchedulerTest, AnUnchangedJobKeepsItsResult) {
  add("a");
  launcher.scripts["a"].result = {.output = "wheel", .warnings = {"careful"}};
  run();
  run();
  EXPECT_EQ(launcher.names(), Strings{});
  EXPECT_EQ(outcomes[0].result.output.text(), "wheel");
  EXPECT_EQ(outcomes[0].result.warnings, Strings{"careful"});
}

TEST_F(SchedulerTest, AChangedSpecIsNamedAsTheReason) {
  add("a").spec["build"] = {{"flags", "-O2"}};
  run();
  jobs[0].spec["build"]["flags"] = "-O3";
  run();
  EXPECT_EQ(outcomes[0].reasons, Strings{"build.flags changed"});
}

TEST_F(SchedulerTest, ThePlacementIsInNoKey) {
  add("a").placement = "/here";
  run();
  jobs[0].placement = "/there";
  run();
  EXPECT_EQ(outcomes[0].state, State::cached);
}

TEST_F(SchedulerTest, AnotherProgramRunsEverythingAgain) {
  add("a");
  run();
  options.program = "second";
  run();
  EXPECT_EQ(outcomes[0].reasons, Strings{"felloe itself changed"});
}

TEST_F(SchedulerTest, AJobThatGivesTheSameOutputAgainSparesWhatFollows) {
  add("a");
  add("b", {0});
  run();
  jobs[0].spec["comment"] = "new";
  run();
  EXPECT_EQ(launcher.names(), Strings{"a"});
}

TEST_F(SchedulerTest, AnotherOutputRunsWhatFollows) {
  add("a").always = true;
  add("b", {0});
  launcher.scripts["a"].result.output = {{"gcc", "13"}};
  run();
  launcher.scripts["a"].result.output = {{"gcc", "14"}};
  run();
  EXPECT_EQ(outcomes[1].reasons, Strings{"gcc (from environment) changed"});
}

TEST_F(SchedulerTest, AChangeInWhatAJobObservedRunsItAgain) {
  add("a");
  launcher.scripts["a"].result.observed = {{Observation::Kind::path, "/opt/sdk", outside}};
  run();
  outside = "edited";
  run();
  EXPECT_EQ(outcomes[0].reasons, Strings{"path /opt/sdk changed"});
}

TEST_F(SchedulerTest, AResultThatIsNotReusableSaysWhy) {
  add("a");
  launcher.scripts["a"].result.not_reusable = {"it read the network"};
  run();
  run();
  EXPECT_EQ(launcher.names(), Strings{"a"});
  EXPECT_EQ(outcomes[0].reasons, Strings{"it read the network"});
}

TEST_F(SchedulerTest, AResultWhoseFilesAreGoneIsNotUsed) {
  add("a");
  launcher.scripts["a"].result.trees = {std::string(64, 'a')};
  run();
  run();
  EXPECT_EQ(outcomes[0].reasons, Strings{"its files are no longer in the cache"});
}

TEST_F(SchedulerTest, ADamagedResultIsNotUsed) {
  add("a");
  run();
  const fs::path kept = cache_entry("results", outcomes[0].key);
  write_file(kept, read_file(kept) + " ");
  run();
  EXPECT_EQ(outcomes[0].reasons, Strings{"its kept result is damaged"});
}

TEST_F(SchedulerTest, AFailedRebuildWithdrawsTheEarlierSuccess) {
  add("a");
  run();
  options.rebuild = true;
  launcher.scripts["a"].failures = 1;
  run();
  EXPECT_TRUE(launcher.of("a").task.attempt.afresh);
  options.rebuild = false;
  run();
  EXPECT_EQ(launcher.names(), Strings{"a"});
}

TEST_F(SchedulerTest, JobsWithOneKeyRunOnce) {
  add("a");
  jobs.push_back(jobs[0]);
  jobs[1].name = "twin";
  run();
  EXPECT_EQ(launcher.names(), Strings{"a"});
  EXPECT_EQ(outcomes[1].reasons, Strings{"the result of a serves"});
}

TEST_F(SchedulerTest, AJobWithASubstituteIsNotStarted) {
  add("first");
  add("second").after = {0};
  hooks.substitute = [](std::size_t job) -> std::optional<std::size_t> {
    if (job == 1) return 0;
    return std::nullopt;
  };
  run();
  EXPECT_EQ(launcher.names(), Strings{"first"});
}

TEST_F(SchedulerTest, ASubstituteThatEndsLaterStillSuppliesTheOutput) {
  add("slow");
  add("fast");
  add("next", {1}).after = {0};
  launcher.scripts["slow"] = {.seconds = 9, .result = {.output = "slow's"}};
  hooks.substitute = [&](std::size_t job) -> std::optional<std::size_t> {
    if (job == 1 && outcomes[0].succeeded()) return 0;
    return std::nullopt;
  };
  run();
  EXPECT_EQ(launcher.of("next").task.needs.at("dependencies").text(), "slow's");
}

TEST_F(SchedulerTest, OnlyWantedJobsRun) {
  add("a");
  add("b", {0});
  options.wanted = [](std::size_t job) { return job == 0; };
  run();
  EXPECT_EQ(states(), (std::vector{State::done, State::waiting}));
}

TEST_F(SchedulerTest, KeptResultsCanBeFoundWithoutRunningAnything) {
  add("a");
  run();
  add("b", {0});
  options.only_find_kept = true;
  run();
  EXPECT_EQ(states(), (std::vector{State::cached, State::waiting}));
  EXPECT_EQ(launcher.names(), Strings{});
}

TEST_F(SchedulerTest, OnlyAJobThatRunsIsPrepared) {
  add("a");
  run();
  add("b");
  Strings prepared;
  hooks.prepare = [&](std::size_t job, Json& placement) {
    prepared.push_back(jobs[job].name);
    placement = "stored";
  };
  run();
  EXPECT_EQ(prepared, Strings{"b"});
  EXPECT_EQ(launcher.of("b").task.placement.text(), "stored");
}

}  // namespace
}  // namespace felloe::engine
