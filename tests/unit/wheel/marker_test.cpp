#include <gtest/gtest.h>

#include "wheel/requirement.hpp"

namespace felloe::wheel {
namespace {

bool may_apply(const std::string& marker) {
  return Requirement::parse("a; " + marker)
      .may_apply({{"sys_platform", "linux"}, {"extra", "g-pu"}});
}

TEST(Marker, KnownVariablesDecide) {
  for (const char* marker :
       {"sys_platform == 'linux'", "'win32' != sys.platform", "extra == 'G_PU'",
        "'lin' in sys_platform", "sys_platform not in 'win32 darwin'"})
    EXPECT_TRUE(may_apply(marker)) << marker;
  for (const char* marker :
       {"sys_platform == 'win32'", "extra == 'cpu'", "'lin' not in sys_platform"})
    EXPECT_FALSE(may_apply(marker)) << marker;
}

TEST(Marker, AnUnknownVariableMayHaveAnyValue) {
  EXPECT_TRUE(may_apply("python_version < '3' and python_version > '4'"));
  EXPECT_FALSE(may_apply("python_version < '3' and extra == 'cpu'"));
  EXPECT_TRUE(Requirement::parse("a").may_apply({}));
}

TEST(Marker, AndBindsMoreTightlyThanOr) {
  EXPECT_TRUE(may_apply("extra == 'g-pu' or extra == 'x' and extra == 'y'"));
  EXPECT_TRUE(may_apply("extra == 'x' and extra == 'y' or extra == 'g-pu'"));
  EXPECT_FALSE(may_apply("(extra == 'g-pu' or extra == 'x') and ((extra == 'y'))"));
}

}  // namespace
}  // namespace felloe::wheel
