#include "recipe/setup_script.hpp"

#include <gtest/gtest.h>

namespace felloe::recipe {
namespace {

bool needs_source(const std::string& setup) {
  return opening_needs_source({.setup = setup});
}

TEST(SetupScript, ConstantsNeedNoSource) {
  for (const char* setup : {"", "export A=1 B='two $words'\nexport C=\"x y\"",
                            "export ID=${FELLOE_BUILD_ID%%-*}-manylinux_x86_64"})
    EXPECT_FALSE(needs_source(setup)) << setup;
}

TEST(SetupScript, AnythingElseMayReadIt) {
  for (const char* setup :
       {"env.sh", "export A=$(cat VERSION)", "export A=`pwd`", "export A=$PWD/data",
        "export A={project}/data", "export A=1; . ./env.sh", "export A=1<file", "A=1 make"})
    EXPECT_TRUE(needs_source(setup)) << setup;
  EXPECT_TRUE(opening_needs_source({.before_all = {"true"}}));
}

}  // namespace
}  // namespace felloe::recipe
