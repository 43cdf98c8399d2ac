// Real shells judge what fill_words() writes.
#include <gtest/gtest.h>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/user_command.hpp"

namespace felloe {
namespace {

// A script, and what it prints, with @ for the value.
struct Context {
  std::string script, printed;
  bool needs_bash = false;
};

const std::vector<Context> contexts{
    {"show {a}", "[@]"},
    {"show x{a}y {a}{a}", "[x@y][@@]"},
    {R"(show "x {a}" 'x {a}' "it's {a}" '"{a}"')", R"([x @][x @][it's @]["@"])"},
    {R"(show \" {a} \' {a} "\"{a}")", R"(["][@]['][@]["@])"},
    {R"(show \{a} "\\{a}" '\{a}')", R"([@][\@][\@])"},
    {"b=1; show $b{a} a#{a} $#{a}", "[1@][a#@][0@]"},
    {"# it's {a}\nshow {a} # \"{a}\nshow {a};# it's\nshow {a}", "[@][@][@]"},
    {"show \\\n{a}", "[@]"},
    {R"x(show "$(show {a} "{a}" '{a}') {a}")x", "[[@][@][@] @]"},
    {R"(b=`show {a} "{a}" '{a}'`; show "$b" {a})", "[[@][@][@]][@]"},
    {R"(show "`show {a} \"{a}\" '{a}'` {a}")", "[[@][@][@] @]"},
    {R"(b=`c=\`show {a}\`; show "$c"`; show "$b")", "[[[@]]]"},
    {R"x(show "$(case b in b) show {a};; esac; (show {a})) {a}")x", "[[@][@] @]"},
    {R"(show ${b:-{a}x} "${b:-{a}x}" "${b:-'{a}'}")", "[@x][@x]['@']"},
    {R"(b={a}x; show "${b#{a}x}" {a})", "[][@]"},
    {"show $((1 << 2))\nshow '{a}' {a}", "[4][@][@]"},
    {"cat <<END\n<{a}> '{a}' \"{a}\" don't\nEND\nshow {a}", "<@> '@' \"@\" don't\n[@]"},
    {"cat <<END\n$(show {a}) `show {a}` \\$b\nEND", "[@] [@] $b\n"},
    {"cat <<'END'\n{a} $b `c` \\ it's\\\nEND\nshow {a}", "@ $b `c` \\ it's\\\n[@]"},
    {"cat <<-\\END\n\t{a}\n\tEND\nshow {a}", "@\n[@]"},
    {"cat << \"A B\"; cat <<'C'; show {a}\n{a}\nA B\n$b{a}\nC", "@\n$b@\n[@]"},
    {"cat <<'END'\nit's\nEND\nshow {a}", "it's\n[@]"},
    {"show \"$(cat <<'END'\n<{a}>\nEND\n)\" {a}", "[<@>][@]"},
    {"b() { show {a}; }; for c in {a}; do b; done", "[@]"},
    {R"(show $'\'{a}\t' {a})", "['@\t][@]", true},
    {"cat <<<{a}; cat <(show {a}); ((b = 1 << 2))\nshow {a}", "@\n[@][@]", true},
};

const Strings values{"/plain-1.0",      "two  words",     "it's", "say \"so\"",
                     "$(touch marker)", "`touch marker`", "*",    "a\nEND\nb",
                     "back\\",          "${HOME} {b}",    "",     "#;&|<>()",
                     "földer ~ !x"};

std::string filled(const std::string& script, const Strings& words) {
  // The second filling must leave the first one's values alone.
  return fill_words(ShellDialect::posix, fill_words(ShellDialect::posix, script, {{"a", words}}),
                    {{"b", {"wrong"}}});
}

std::string printed_by(const std::string& shell, const std::string& script,
                       const fs::path& folder) {
  const CapturedOutput output = run_captured(with_posix_script(
      {{shell}, current_variables(), folder}, "show() { printf '[%s]' \"$@\"; }\n" + script));
  return output.out + output.err;
}

TEST(ShellText, AValueStaysTextInEveryPlace) {
  const TempDir folder;
  write_file(folder.path() / "matches-a-glob", "");
  for (const std::string shell : {"bash", "sh"}) {
    for (const Context& context : contexts) {
      if (context.needs_bash && shell != "bash") continue;
      for (const std::string& value : values) {
        const std::string script = filled(context.script, {value});
        EXPECT_EQ(printed_by(shell, script, folder.path()),
                  replace_all(context.printed, "@", value))
            << shell << ": " << script;
      }
    }
  }
  EXPECT_FALSE(fs::exists(folder.path() / "marker"));
}

TEST(ShellText, SeveralWordsStayApartOutsideQuotes) {
  EXPECT_EQ(printed_by("sh", filled("show {a} \"{a}\"", {"b c", "*"}), "/"), "[b c][*][b c *]");
}

TEST(ShellText, APlaceWhereNoValueIsTextTakesOnlyHarmlessOnes) {
  for (const char* script : {"echo $(( {a} + 1 ))", "(( {a} ))", "cat <<{a}\n2"}) {
    EXPECT_EQ(filled(script, {"2"}), replace_all(script, "{a}", "2"));
    EXPECT_THROW(filled(script, {"b c"}), Error) << script;
  }
}

TEST(ShellText, AnUnfinishedScriptIsLeftToTheShell) {
  for (const char* script : {"'{a}", "\"{a}", "`{a}", "$({a}", "${x:-{a}", "<<'E'\n{a}", "{a})\\"})
    EXPECT_NO_THROW(filled(script, {"b c"})) << script;
}

TEST(ShellText, TheScriptIsInNoArgumentAndNotInherited) {
  const Command command = user_command("env; : hidden-word", {});
  EXPECT_FALSE(contains(command.display() + capture(command), "hidden-word"));
}

}  // namespace
}  // namespace felloe
