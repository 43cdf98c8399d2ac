#include <gtest/gtest.h>

#include "base/process.hpp"
#include "error_message.hpp"

namespace felloe {
namespace {

TEST(Process, AQuotedWordSurvivesTheShell) {
  const std::string word = "it's $HOME; \"x\"\n`y` *";
  EXPECT_EQ(capture({{"sh", "-c", "printf %s " + shell_quote(word)}}), word);
}

TEST(Process, AFailureShowsTheProgramsWords) {
  EXPECT_EQ(error_message([] {
              capture({{"sh", "-c", "echo no >&2; exit 3"}});
            }),
            "error: `sh -c 'echo no >&2; exit 3'` exited with code 3\n  no\n");
}

}  // namespace
}  // namespace felloe
