#include "tools/pip.hpp"

#include <gtest/gtest.h>

#include "tools/venv.hpp"

namespace felloe::tools {
namespace {

TEST(PipSettings, UvsOwnIndexWinsExceptOverThatOfAFile) {
  PipAnswer answer{.settings = {.index = "https://example.org/pip"}};
  Variables variables{{"UV_DEFAULT_INDEX", "https://example.org/uv"}};
  add_variables_for_uv(answer, variables);
  EXPECT_FALSE(variables.contains("UV_INDEX_URL"));

  answer.files_name_index = true;
  add_variables_for_uv(answer, variables);
  EXPECT_FALSE(variables.contains("UV_DEFAULT_INDEX"));
  EXPECT_EQ(variables["UV_INDEX_URL"], "https://example.org/pip");
}

TEST(PipSettings, ANewPasswordIsTheSameIndex) {
  const auto describe = [](const std::string& index) {
    return describe_indexes({.settings = {.index = index}}, {});
  };
  EXPECT_EQ(describe("https://me:one@example.org/a"), describe("https://me:two@example.org/a"));
  EXPECT_NE(describe("https://example.org/a"), describe("https://example.org/b"));
}

TEST(RequirementFiles, APathWithASpaceIsWrittenAsAUrl) {
  EXPECT_EQ(file_argument("/a/b.txt"), "/a/b.txt");
  EXPECT_EQ(file_argument("/a b/c#.txt"), "file:///a%20b/c%23.txt");
}

}  // namespace
}  // namespace felloe::tools
