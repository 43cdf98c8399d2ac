#include "tools/pip_memory.hpp"

#include <gtest/gtest.h>

#include "store/cache.hpp"
#include "store/sharing.hpp"
#include "temporary_cache.hpp"

namespace felloe::tools {
namespace {

// Any old file can stand for the interpreter.
constexpr const char* python = "/bin/sh";

class PipMemoryTest : public testing::Test {
 protected:
  PipMemoryTest() {
    store::prepare_cache();
    fs::create_directories(cache_root() / "downloads");
  }

  static std::optional<PipAnswer> recall(const Variables& variables = {}) {
    return PipMemory(python, variables).recall();
  }
  static void remember(const PipAnswer& said, const PipGrounds& rests_on) {
    PipMemory(python, {}).remember(said, rests_on);
  }

  TemporaryCache cache;
  std::string configuration = cache.path("pip.conf");
  PipAnswer answer{.settings = {.index = "https://example.org/simple"}};
  PipGrounds grounds{python, {{configuration, false}}};
};

TEST_F(PipMemoryTest, AnAnswerLastsUntilAFileAppears) {
  remember(answer, grounds);
  EXPECT_EQ(recall().value().settings.index, answer.settings.index);
  write_file(configuration, "");
  EXPECT_FALSE(recall());
}

TEST_F(PipMemoryTest, OnlyTheVariablesThatPipReadsCount) {
  remember(answer, grounds);
  EXPECT_TRUE(recall({{"CFLAGS", "-O1"}}));
  EXPECT_FALSE(recall({{"PIP_NO_INDEX", "1"}}));
  EXPECT_FALSE(recall({{"HOME", "/elsewhere"}}));
}

TEST_F(PipMemoryTest, AFileThatChangedAroundTheQuestionIsNotTrusted) {
  remember(answer, {python, {{configuration, true}}});
  EXPECT_FALSE(recall());
  write_file(configuration, "");
  remember(answer, {python, {{configuration, true}}});
  EXPECT_FALSE(recall());
}

TEST_F(PipMemoryTest, AShimIsAskedEveryTime) {
  remember(answer, {"/bin/ls", grounds.found});
  EXPECT_FALSE(recall());
}

TEST_F(PipMemoryTest, ALoginIsNeverWritten) {
  remember({.settings = {.extra_indexes = {"https://me:word@example.org"}}}, grounds);
  remember({.settings = {.proxy = "me:word@example.org:3128"}}, grounds);
  EXPECT_TRUE(fs::is_empty(cache_root() / "downloads"));
}

TEST_F(PipMemoryTest, ADamagedEntryIsReplaced) {
  remember(answer, grounds);
  for (const char* damage : {"", "{}", "[1]", "{\"answer\": 1}"}) {
    write_file(fs::directory_iterator(cache_root() / "downloads")->path(), damage);
    EXPECT_FALSE(recall());
  }
  remember(answer, grounds);
  EXPECT_TRUE(recall());
}

}  // namespace
}  // namespace felloe::tools
