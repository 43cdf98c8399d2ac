#include "toolchain/job_variables.hpp"

#include <gtest/gtest.h>

namespace felloe::toolchain {
namespace {

class Layering : public testing::Test {
 protected:
  Layering() { variables.values() = {{"CFLAGS", "-O2"}, {"HOME", "/home"}}; }

  JobVariables variables{"/recipe"};
};

TEST_F(Layering, AStepAppendsToCompilerFlagsAndReplacesTheRest) {
  variables.add({{"CFLAGS", "-Wall"}, {"HOME", "/other"}});
  EXPECT_EQ(variables.values(), (Variables{{"CFLAGS", "-O2 -Wall"}, {"HOME", "/other"}}));
}

TEST_F(Layering, AStepThatPlacesTheOldFlagsGetsThemOnce) {
  variables.add({{"CFLAGS", "-Wall {env:CFLAGS}"}});
  EXPECT_EQ(variables.values().at("CFLAGS"), "-Wall -O2");
}

TEST_F(Layering, AStepReadsTheVariablesFromBeforeIt) {
  variables.add({{"HOME", "/other"}, {"OLD", "{env:HOME}"}});
  EXPECT_EQ(variables.values().at("OLD"), "/home");
}

TEST_F(Layering, AnOfferYieldsToWhatTheSetupScriptSetOrUnset) {
  variables.take_from_setup({{"CFLAGS", "-O2"}, {"CUDA_HOME", "/mine"}});
  for (const char* name : {"CFLAGS", "CUDA_HOME", "HOME"}) variables.offer(name, "offered");
  EXPECT_EQ(variables.values(), (Variables{{"CFLAGS", "offered"}, {"CUDA_HOME", "/mine"}}));
}

TEST_F(Layering, ARelativePathStartsAtTheRecipe) {
  variables.set_placeholder("prefix", "/deps");
  EXPECT_EQ(variables.path("a/../lib"), fs::path("/recipe/lib"));
  EXPECT_EQ(variables.path("{prefix}/lib"), fs::path("/deps/lib"));
}

}  // namespace

}  // namespace felloe::toolchain
