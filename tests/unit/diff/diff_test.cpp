#include "diff/diff.hpp"

#include "sample_wheel.hpp"

namespace felloe::diff {
namespace {

ContentChange compare(std::string_view before, std::string_view after) {
  return compare_content(ByteView(before), ByteView(after));
}

TEST(CompareContent, TextGivesTheLinesOfOneSide) {
  const ContentChange change = compare("a\nb\nb\n", "b\na\nc\n");
  EXPECT_EQ(change.removed, Strings{"b"});
  EXPECT_EQ(change.added, Strings{"c"});
}

TEST(CompareContent, OtherLineEndingsAreNamed) {
  EXPECT_TRUE(compare("a\n", "a\r\n").detail.starts_with("the same lines in another order"));
}

TEST(CompareContent, ABinaryGivesTheFactsOfOneSide) {
  const ContentChange change = compare(sample_library({"liba.so"}), sample_library({"libb.so"}));
  EXPECT_EQ(change.removed, Strings{"needs liba.so"});
  EXPECT_EQ(change.added, Strings{"needs libb.so"});
}

TEST(CompareContent, AMalformedBinaryIsComparedAsBytes) {
  EXPECT_EQ(compare({"\177ELF\0a", 6}, {"\177ELF\0b", 6}).detail, "1 byte differs from offset 0x5");
}

using DiffTest = SampleWheelTest;

TEST_F(DiffTest, TheSameBytesAreIdentical) {
  EXPECT_TRUE(diff_wheels(write_wheel({{"a.py", "1"}}), write_wheel({{"a.py", "1"}})).identical);
}

TEST_F(DiffTest, TheSameContentUnderAnotherNameIsARename) {
  const WheelDiff diff = diff_wheels(write_wheel({{"a.py", "1"}}), write_wheel({{"b.py", "1"}}));
  ASSERT_EQ(diff.members.size(), 1U);
  EXPECT_TRUE(contains(render(diff, true), "renamed a.py → b.py"));
}

}  // namespace
}  // namespace felloe::diff
