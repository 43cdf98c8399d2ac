#include "run/graph.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "jobs/compile_job.hpp"
#include "recipe/fake_project.hpp"
#include "run/inputs.hpp"

namespace felloe::run {
namespace {

Graph graph_of(std::string_view text, Step until = Step::test) {
  recipe::FakeProject project;
  project.facts.requires_python = "";
  return plan_graph(project.builds(text), until);
}

std::size_t count(const Graph& graph, Step step) {
  return static_cast<std::size_t>(std::ranges::count(graph.jobs, step, &engine::Job::step));
}

// Null where the first build has no such step.
Json spec_of(const Graph& graph, Step step) {
  const auto job = graph.find(0, step);
  return job ? graph.jobs[*job].spec : Json();
}

// The steps whose specs, and so whose keys, change when `line` is added to a recipe.
std::string steps_changed_by(const std::string& line) {
  const std::string base = "matrix.python = '3.12'\ndependencies.command = 'make'\n";
  const Graph before = graph_of(base);
  const Graph after = graph_of(base + line);
  Strings steps;
  for (const Step step : all_values<Step>()) {
    if (spec_of(before, step) != spec_of(after, step)) steps.push_back(name_of(step));
  }
  return join(steps, " ");
}

TEST(JobKeys, ATestKeyChangesOnlyTheTest) {
  for (const char* line : {"test.command = 'pytest'", "test.requires = 'six'", "test.pass = 'A'"})
    EXPECT_EQ(steps_changed_by(line), "test") << line;
}

TEST(JobKeys, ARepairKeyDoesNotCompileAgain) {
  for (const char* line :
       {"repair.strip = false", "repair.library-path = 'build/lib'", "repair.from-wheels = 'torch'",
        "repair.include = 'libplugin.so'", "repair.include = '{prefix}/share'",
        "repair.include = '{recipe}/data'"}) {
    EXPECT_EQ(steps_changed_by(line), "finish") << line;
  }
  // The load check must know which libraries the testing machine may lack.
  EXPECT_EQ(steps_changed_by("repair.exclude = 'libz*'"), "finish test");
}

TEST(JobKeys, DataFromTheBuildsFolderMustBeKeptByTheCompileJob) {
  EXPECT_EQ(steps_changed_by("repair.include = 'build/tables'"), "compile finish");
}

TEST(JobKeys, TheWheelsIdentityOnlyFinishesAgain) {
  EXPECT_EQ(steps_changed_by("wheel.local-version = 'cu129'"), "finish");
}

TEST(JobKeys, AScanKeyOnlyScansAgain) {
  EXPECT_EQ(steps_changed_by("scan.fail-on = 'hardening'"), "scan");
  EXPECT_EQ(steps_changed_by("scan.exclude = [{ rule = 'FE1*', reason = 'known' }]"), "scan");
}

TEST(JobKeys, AScanKeyThatJudgesTheLoadCheckAlsoTestsAgain) {
  EXPECT_EQ(steps_changed_by("scan.fail-on = 'warning'"), "scan test");
  EXPECT_EQ(steps_changed_by("scan.exclude = [{ rule = 'import-fails', reason = 'known' }]"),
            "scan test");
}

TEST(JobKeys, TheWheelsOwnBuildLeavesTheDependenciesAlone) {
  EXPECT_EQ(steps_changed_by("build.env.A = '1'"), "compile");
}

TEST(JobKeys, CodeOptionsReachTheDependencies) {
  EXPECT_EQ(steps_changed_by("build.type = 'debug'"), "dependencies compile finish");
}

TEST(JobKeys, HardeningIsAlsoChecked) {
  EXPECT_EQ(steps_changed_by("build.hardening = true"), "dependencies compile finish scan");
}

TEST(JobKeys, PatchesReachEveryJobThatGetsTheSource) {
  EXPECT_EQ(steps_changed_by("source.patches = 'a.patch'"), "dependencies compile test");
}

TEST(JobKeys, PackagesReachEveryJobWithAnEnvironment) {
  EXPECT_EQ(steps_changed_by("environment.packages = 'yaml'"),
            "environment dependencies compile finish test");
}

TEST(JobKeys, WhatCannotChangeAResultIsInNoKey) {
  for (const char* line :
       {"build.timeout = '1h'", "environment.scratch = '/dev/shm'", "slurm.cores = 8",
        "sign.command = 'hsm --pin 1234'", "symbols.store = 'out'", "publish.index = 'site'"}) {
    EXPECT_EQ(steps_changed_by(line), "") << line;
  }
}

TEST(JobKeys, BuildsThatMayShareAWheelHaveOneFinishSpec) {
  const Graph graph = graph_of("matrix.python = ['3.12', '3.13']");
  EXPECT_EQ(graph.jobs[*graph.find(0, Step::finish)].spec,
            graph.jobs[*graph.find(1, Step::finish)].spec);
}

TEST(Explaining, FieldsGoByTheirRecipeKeys) {
  EXPECT_EQ(name_input("build.required"), "build.requires");
  EXPECT_EQ(name_input("build.config_settings.build_dir"), "build.config-settings");
  EXPECT_EQ(name_input("setup.settings.code.cpu_level"), "build.cpu-level");
  EXPECT_EQ(name_input("setup.settings.code.debug_info"), "symbols.level");
  EXPECT_EQ(name_input("setup.settings.environment.in_place"), "environment.in-place");
}

TEST(Explaining, UsersNamesStayAsTheyAre) {
  EXPECT_EQ(name_input("setup.variables.MY_FLAG"), "variable MY_FLAG");
  EXPECT_EQ(name_input("setup.files.run_tests.py"), "file run_tests.py");
}

TEST(Planning, PythonsShareTheirEnvironmentAndDependencies) {
  const Graph graph = graph_of("matrix.python = ['3.12', '3.13']\ndependencies.command = 'make'");
  EXPECT_EQ(count(graph, Step::environment), 1);
  EXPECT_EQ(count(graph, Step::dependencies), 1);
  EXPECT_EQ(count(graph, Step::compile), 2);
}

TEST(Planning, VariantsWithOtherFlagsShareToolsButNotDependencies) {
  const Graph graph = graph_of(
      "matrix = { python = '3.12', build-type = ['debug', 'release'] }\ndependencies.command = "
      "'make'");
  EXPECT_EQ(count(graph, Step::environment), 1);
  EXPECT_EQ(count(graph, Step::dependencies), 2);
}

TEST(Planning, LaterPythonsWaitOnlyForTheFirstWhateverTheirCommandsSay) {
  const Graph graph =
      graph_of("matrix.python = ['3.11', '3.12', '3.13']\nbuild.before = 'ulimit -s unlimited'");
  EXPECT_EQ(graph.jobs[*graph.find(2, Step::compile)].after,
            std::vector{*graph.find(0, Step::compile)});
}

TEST(Planning, FinishingWaitsForTheEarlierPythonsCompiles) {
  const Graph graph = graph_of("matrix.python = ['3.11', '3.12', '3.13']");
  EXPECT_EQ(graph.jobs[*graph.find(2, Step::finish)].after,
            (std::vector{*graph.find(0, Step::compile), *graph.find(1, Step::compile)}));
}

TEST(Planning, TheScanGatesTheTest) {
  const Graph graph = graph_of("matrix.python = '3.12'");
  EXPECT_EQ(graph.jobs.back().gates, std::vector{*graph.find(0, Step::scan)});
}

TEST(Planning, AScanForSecretsIsNeverSkipped) {
  const Graph graph = graph_of("matrix.python = '3.12'\nenvironment.secrets = 'TOKEN'");
  EXPECT_TRUE(graph.jobs[*graph.find(0, Step::scan)].always);
}

TEST(Planning, UntilLeavesLaterStepsOut) {
  EXPECT_EQ(graph_of("matrix.python = '3.12'", Step::compile).jobs.back().step, Step::compile);
}

TEST(Planning, ATestThatNeedsAGpuAsksSlurmForOne) {
  const Graph graph =
      graph_of("matrix.python = '3.12'\ntest.needs = 'gpu'\nslurm.test-partition = 'big'");
  EXPECT_EQ(graph.jobs.back().batch_arguments, (Strings{"--gres=gpu:1", "--partition=big"}));
}

TEST(Steps, HaveTwoFurtherNames) {
  EXPECT_EQ(parse_step("build"), Step::compile);
  EXPECT_EQ(parse_step("repair"), Step::finish);
  EXPECT_THROW(parse_step("link"), Error);
}

// The first builds have compiled wheels with these tags. Gives the build whose wheel the last
// takes.
std::optional<std::size_t> reused_build(const std::string& more, const Strings& tags) {
  const Graph graph = graph_of("matrix.python = ['3.10', '3.11', '3.12']\n" + more);
  std::vector<engine::Outcome> outcomes(graph.jobs.size());
  for (std::size_t build = 0; build < tags.size(); ++build) {
    const jobs::CompileJob::Output output{.wheel = {"demo-1-" + tags[build] + "-linux_x86_64.whl"}};
    outcomes[*graph.find(build, Step::compile)] = {engine::State::done, "", {output}};
  }
  const auto job = find_reusable_wheel(graph, outcomes, *graph.find(2, Step::compile));
  if (!job) return std::nullopt;
  return graph.owners[*job];
}

TEST(ReusingWheels, AWheelForOnePythonServesNoOther) {
  EXPECT_EQ(reused_build("", {"cp310-cp310", "cp311-cp311"}), std::nullopt);
}

TEST(ReusingWheels, TheStableAbiMayBeginAtALaterPython) {
  EXPECT_EQ(reused_build("", {"cp310-cp310", "cp311-abi3"}), 1);
}

TEST(ReusingWheels, TheOldestWheelThatSuitsIsTaken) {
  EXPECT_EQ(reused_build("", {"cp310-abi3", "cp311-abi3"}), 0);
}

TEST(ReusingWheels, NoneIsTakenWhereTheSettingsDependOnThePython) {
  EXPECT_EQ(reused_build("build.env.FOR = '{python}'", {"cp310-abi3"}), std::nullopt);
}

}  // namespace
}  // namespace felloe::run
