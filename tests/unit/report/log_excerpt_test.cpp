#include "report/log_excerpt.hpp"

#include <gtest/gtest.h>

#include "base/file.hpp"

namespace felloe::report {
namespace {

class LogTest : public testing::Test {
 protected:
  fs::path log_with(const std::string& text) const {
    write_file(folder_.path() / "log", text);
    return folder_.path() / "log";
  }

  TempDir folder_;
};

TEST_F(LogTest, ShowingItInPiecesGivesTheSameLinesWhereverAPieceEnds) {
  for (std::size_t before = (1 << 16) - 24; before <= 1 << 16; ++before) {
    const std::string text = std::string(before, 'x') + "##vso[task]\r\n\n##[error]end\n";
    std::string shown;
    write_indented(log_with(text), [&](std::string_view piece) { shown += piece; });
    EXPECT_TRUE(shown == indented(split_lines(text))) << before;
  }
}

TEST_F(LogTest, AnExcerptHasTheLastStagesFirstErrorAndItsEnd) {
  std::string text = "error: of an earlier stage\n==> compiling\n1\n2\nerror: here\r\n";
  for (int i = 0; i < 100; ++i) text += fmt::format("line {}\n", i);
  Strings expected{"...", "2", "error: here", "line 0", "line 1", "line 2", "..."};
  for (int i = 80; i < 100; ++i) expected.push_back(fmt::format("line {}", i));
  EXPECT_EQ(log_excerpt(log_with(text)), expected);
  EXPECT_EQ(last_line(log_with(text)), "line 99");
  EXPECT_EQ(log_excerpt(log_with("a\n\nb")), (Strings{"a", "", "b"}));
  EXPECT_EQ(log_excerpt(log_with("")), Strings{});
}

}  // namespace
}  // namespace felloe::report
