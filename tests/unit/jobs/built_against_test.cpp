#include "jobs/built_against.hpp"

#include <gtest/gtest.h>

namespace felloe::jobs {
namespace {

TEST(BuiltAgainst, GivesTheVersionWithoutItsLocalPartAndTheSeries) {
  const recipe::Identity filled =
      with_versions({.local_version = "torch{series:Torch}",
                     .required = {"torch=={version:torch}", "a>={series:a_b}"}},
                    {{"torch", "2.9.1+cu128"}, {"a-b", "7"}});
  EXPECT_EQ(filled.local_version, "torch2.9");
  EXPECT_EQ(filled.required, (Strings{"torch==2.9.1", "a>=7.0"}));
}

}  // namespace
}  // namespace felloe::jobs
