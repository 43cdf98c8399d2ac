#include <gtest/gtest.h>

#include "recipe/placeholders.hpp"

namespace felloe::recipe {
namespace {

std::string command(std::string_view text, const std::string& value) {
  return fill_last(text, {{"a", value}}, {{"KEY", "hidden"}}, Syntax::shell);
}

TEST(Placeholders, PlainTextIsNotQuoted) {
  EXPECT_EQ(fill("{a}/x", {{"a", "b c"}}, Syntax::plain), "b c/x");
}

TEST(Placeholders, OtherBracesStay) {
  EXPECT_EQ(command("${a} {b} {a,b} {}", "x"), "${a} {b} {a,b} {}");
}

TEST(Placeholders, DoubleBracesBecomeSingleOnlyInTheLastPass) {
  EXPECT_EQ(fill("{{a}}", {{"a", "x"}}, Syntax::shell), "{{a}}");
  EXPECT_EQ(command("{{a}}", "x"), "{a}");
}

TEST(Placeholders, AreListedWithoutTheEscapedOnes) {
  EXPECT_EQ(placeholders_in("{a} {{b}} ${c} {env:D}"), (Strings{"a", "env:D"}));
}

TEST(Placeholders, AHarmlessValueGoesInAsItIs) {
  EXPECT_EQ(command(R"(ls {a}/x "{a}" '{a}')", "/b"), R"(ls /b/x "/b" '/b')");
}

TEST(Placeholders, AnyOtherValueGoesIntoAVariable) {
  EXPECT_EQ(command("ls {a}/x", "b c"), R"(export felloe_value_a='b c'; ls "${felloe_value_a}"/x)");
}

TEST(Placeholders, TheShellReadsAVariableItself) {
  EXPECT_EQ(command(R"(a {env:KEY} "{env:KEY}" '{env:KEY}')", ""),
            R"(a "${KEY}" "${KEY}" ''"${KEY}"'')");
}

TEST(Placeholders, AnUnsetVariableIsEmptyText) {
  EXPECT_EQ(fill_last("{env:A}:{env:B}", {}, {{"A", "1"}}, Syntax::plain), "1:");
}

TEST(Placeholders, PythonAsACommandIsTheInterpreter) {
  EXPECT_EQ(fill("{python} x.py {python}", {{"python", "3.12"}}, Syntax::shell),
            "python x.py 3.12");
}

}  // namespace
}  // namespace felloe::recipe
