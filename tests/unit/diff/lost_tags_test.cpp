#include <gtest/gtest.h>

#include "diff/losses.hpp"

namespace felloe::diff {
namespace {

std::size_t losses(const std::string& before, const std::string& after) {
  const auto name = [](const std::string& tag) {
    return wheel::WheelName::parse("a-1-" + tag + ".whl");
  };
  return lost_tags(name(before), name(after)).size();
}

TEST(LostTags, OnlyAnOlderSystemOfTheSameMachineCounts) {
  const std::string old = "py3-none-manylinux2014_x86_64.manylinux_2_28_x86_64";
  EXPECT_EQ(losses(old, "py3-none-manylinux_2_28_x86_64"), 1U);
  EXPECT_EQ(losses(old, "py3-none-linux_x86_64"), 1U);
  EXPECT_EQ(losses(old, "py3-none-manylinux_2_17_x86_64"), 0U);
  EXPECT_EQ(losses(old, "py3-none-manylinux_2_28_aarch64"), 0U);
  EXPECT_EQ(losses("py3-none-any", "py3-none-win_amd64"), 1U);
}

TEST(LostTags, OnlyTheStableAbiPromisesOtherPythons) {
  EXPECT_EQ(losses("cp39-abi3-win_amd64", "cp310-abi3-win_amd64"), 1U);
  EXPECT_EQ(losses("cp310-abi3-win_amd64", "cp39-abi3-win_amd64"), 0U);
  EXPECT_EQ(losses("cp39-abi3-win_amd64", "cp39-cp39-win_amd64"), 1U);
  EXPECT_EQ(losses("cp39-abi3-win_amd64", "cp314-cp314t-win_amd64"), 0U);
  EXPECT_EQ(losses("cp311-cp311-win_amd64", "cp312-cp312-win_amd64"), 0U);
}

}  // namespace
}  // namespace felloe::diff
