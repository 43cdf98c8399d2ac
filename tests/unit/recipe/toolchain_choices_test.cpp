#include <gtest/gtest.h>

#include "fake_project.hpp"
#include "linkage/stable_abi.hpp"
#include "recipe/values.hpp"

namespace felloe::recipe {
namespace {

class ToolchainChoices : public testing::Test, protected FakeProject {};

TEST_F(ToolchainChoices, AnyLaterPythonCanBeNamed) {
  for (const char* text : {"3.21t", "cp321t", "python3.21t", "321t"})
    EXPECT_EQ(parse_python(text).name(), "3.21t");
  for (const char* text : {"3.8", "3.2", "3.12t", "4.0", "3.015"})
    EXPECT_FALSE(find_python(text)) << text;
}

TEST_F(ToolchainChoices, TheNewestPythonIsADefaultWhereItHasBeenTried) {
  facts.requires_python = ">=3.12,!=3.13.*,!=3.14.*";
  EXPECT_EQ(builds("matrix.platform = 'manylinux_2_28_x86_64'").size(), 2U);
  EXPECT_EQ(ids("matrix.platform = 'win_amd64'"), Strings{"cp312-win_amd64"});
  facts.requires_python = ">=3.15";
  EXPECT_EQ(ids("matrix.platform = 'win_amd64'"), Strings{"cp315-win_amd64"});
}

TEST_F(ToolchainChoices, TheStableAbiOfALaterPythonIsUnknown) {
  EXPECT_TRUE(linkage::knows_stable_abi_of(15));
  EXPECT_FALSE(linkage::knows_stable_abi_of(30));
}

TEST_F(ToolchainChoices, RustIsAddedWhereItIsNeededAndCanBeHad) {
  facts.uses_rust = true;
  EXPECT_EQ(build("").environment.rust, true);
  for (const char* text : {"environment.rust = false", "environment.packages = ['rust >=1.80']",
                           "environment.kind = 'host'", "matrix.platform = 'win_amd64'"}) {
    EXPECT_FALSE(build(text).environment.rust) << text;
  }
  EXPECT_TRUE(contains(error("matrix.platform = 'win_amd64'\nenvironment.rust = true"), "no Rust"));
  EXPECT_TRUE(contains(error("environment.rust-version = 'nightly'"), "not a release"));
}

TEST_F(ToolchainChoices, ClangHasADefaultVersionAndAnOldestOne) {
  EXPECT_EQ(build("environment.compiler = 'clang'").environment.compiler->name(), "clang21");
  EXPECT_TRUE(contains(error("environment.compiler = 'clang9'"), "not on offer"));
}

}  // namespace
}  // namespace felloe::recipe
