#include <gtest/gtest.h>

#include "base/file.hpp"
#include "base/process.hpp"
#include "base/read_watch.hpp"

namespace felloe {
namespace {

TEST(ReadWatch, TellsWhatAnotherProcessReadsAndNotWhatItWrites) {
  const TempDir scratch;
  const fs::path& top = scratch.path();
  for (const char* name : {"a/b/read", "a/appended", "untouched", "listed/file"})
    write_file(top / name, "text");
  ReadWatch watch({top});
  capture({{"sh", "-c", "cat a/b/read; echo >> a/appended; ls listed"}, std::nullopt, top});
  EXPECT_EQ(watch.finish(), (std::set<fs::path>{top / "a/b/read", top / "listed"}));
}

TEST(ReadWatch, HasNoAnswerWhereItCannotWatch) {
  const TempDir scratch;
  EXPECT_FALSE(ReadWatch({scratch.path() / "absent"}).finish());
}

}  // namespace
}  // namespace felloe
