#include "wrapper/outline.hpp"

#include <gtest/gtest.h>

#include <set>

#include "base/text.hpp"

namespace felloe::wrapper {
namespace {

const std::string output =
    "# 1 \"a.c\"\n# 1 \"/job-1/a.h\" 1\nint a;\n# 2 \"a.c\" 2\nint b;\n#pragma pack(1)\n"
    "char* here = \"/job-1\";\nasm(\".incbin \\\"data\\\"\");\n";

TEST(Outline, KeepsOnceWhatCcacheActsOn) {
  Strings lines = split_lines(outline_of(output, "job-1"));
  lines.pop_back();
  EXPECT_EQ(lines, (Strings{"# 1 \"a.c\"", "# 1 \"/job-1/a.h\"", "#pragma pack(1)",
                            "char* here = \"/job-1\";", "asm(\".incbin \\\"data\\\"\");"}));
}

TEST(Outline, OnlyTheFoldersNameDiffersInAnotherJob) {
  EXPECT_EQ(outline_of(replace_all(output, "job-1", "job-2"), "job-2"),
            replace_all(outline_of(output, "job-1"), "job-1", "job-2"));
}

TEST(Outline, EveryChangeOfACharacterOrOfTheOrderShows) {
  std::set<std::string> outputs{output};
  for (std::size_t at = 0; at + 1 < output.size(); ++at) {
    outputs.insert(std::string(output).erase(at, 1));
    for (const char other : {'7', '\n', '"'})
      outputs.insert(std::string(output).replace(at, 1, 1, other));
  }
  const Strings lines = split_lines(output);
  for (std::size_t at = 1; at < lines.size(); ++at) {
    Strings swapped = lines;
    std::swap(swapped[at - 1], swapped[at]);
    outputs.insert(join(swapped, "\n") + "\n");
  }
  std::set<std::string> outlines;
  for (const std::string& text : outputs) outlines.insert(outline_of(text, "job-1"));
  EXPECT_EQ(outlines.size(), outputs.size());
}

}  // namespace
}  // namespace felloe::wrapper
