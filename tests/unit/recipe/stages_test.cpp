#include <gtest/gtest.h>

#include "recipe/build_json.hpp"
#include "recipe/fake_project.hpp"

namespace felloe::recipe {
namespace {

TEST(TestStages, InheritNothingAndSurviveTheRecord) {
  const Build build = FakeProject{}.build(
      "test.requires = 'pytest'\n"
      "test.stages.gpu = { command = 'run {python}', needs = 'gpu', timeout = '5m' }");
  Build read;
  read_settings(public_settings(build), read);
  const TestStage& stage = read.stages.at("gpu");
  EXPECT_EQ(stage.test.command, Strings{"run 3.12"});
  EXPECT_EQ(stage.test.required, Strings{});
  EXPECT_TRUE(stage.test.needs_gpu());
  EXPECT_EQ(stage.timeout.seconds, 300);
}

TEST(TestStages, AWhenRemovesOne) {
  EXPECT_TRUE(FakeProject{}
                  .build("test.stages.java.command = 'java'\n"
                         "[[when]]\nmatch.python = '3.12'\ntest.stages.java.command = []")
                  .stages.empty());
}

TEST(TestStages, MistakesAreRefused) {
  const FakeProject project;
  EXPECT_TRUE(contains(project.error("test.stages.gpu.comand = 'x'"), "has no key \"comand\""));
  EXPECT_TRUE(contains(project.error("test.stages.main.command = 'x'"), "cannot be the name"));
  EXPECT_TRUE(contains(project.error("test.stages.'a/b'.command = 'x'"), "cannot be the name"));
  EXPECT_TRUE(contains(project.error("test.stages = ['gpu']"), "must be a table"));
}

TEST(Occasions, AWhenMatchesAnyTagOfTheCommit) {
  const std::string recipe = "[[when]]\nmatch.tag = 'v*'\nbuild.hardening = true";
  EXPECT_FALSE(FakeProject{}.build(recipe).code.hardening);
  FakeProject tagged;
  tagged.facts.tags = {"latest", "v2.4"};
  EXPECT_TRUE(tagged.build(recipe).code.hardening);
  EXPECT_FALSE(tagged.build(replace_all(recipe, "v*", "!*")).code.hardening);
}

TEST(Occasions, OnlyTheRecipesOwnScheduleMakesNightlies) {
  FakeProject project;
  EXPECT_EQ(project.build("ci.schedule = '0 3 * * *'").wheel.nightly, "");
  project.facts.is_scheduled = true;
  EXPECT_EQ(project.build("").wheel.nightly, "");
  EXPECT_NE(project.build("ci.schedule = '0 3 * * *'").wheel.nightly, "");
}

}  // namespace
}  // namespace felloe::recipe
