#include "jobs/resources.hpp"

#include <gtest/gtest.h>

namespace felloe::jobs {
namespace {

TEST(CompilesThatFit, AJobHasItsShareOfTheMemoryAndAlwaysRunsOne) {
  EXPECT_EQ(compiles_that_fit(128, 4, 64, 64), 32U);
  EXPECT_EQ(compiles_that_fit(128, 4, 16, 64), 8U);
  EXPECT_EQ(compiles_that_fit(128, 1, 16, 64), 16U);
  EXPECT_EQ(compiles_that_fit(128, 500, 16, 64), 1U);
}

}  // namespace
}  // namespace felloe::jobs
