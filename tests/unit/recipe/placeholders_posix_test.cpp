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

TEST(Placeholders, AValueIsOneWordOfACommand) {
  EXPECT_EQ(command("ls {a}/x", "b c"), "ls 'b c'/x");
}

TEST(Placeholders, AValueIsEscapedInsideDoubleQuotes) {
  EXPECT_EQ(command(R"(ls "{a}")", R"($b "c)"), R"(ls "\$b \"c")");
}

TEST(Placeholders, AValueIsEscapedInsideSingleQuotes) {
  EXPECT_EQ(command("ls '{a}'", "it's"), R"(ls 'it'\''s')");
}

TEST(Placeholders, QuotingStartsAnewInACommandSubstitution) {
  EXPECT_EQ(command(R"(echo "$(ls {a}) {a}")", "b c"), R"(echo "$(ls 'b c') b c")");
}

TEST(Placeholders, AQuoteInACommentOrAfterABackslashOpensNothing) {
  EXPECT_EQ(command("# it's\nls \\\" {a}", "b c"), "# it's\nls \\\" 'b c'");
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
