#include "base/sealed_file.hpp"

#include <gtest/gtest.h>

namespace felloe {
namespace {

TEST(SealedFile, GivesBackOnlyWhatWasWritten) {
  const TempDir folder;
  const fs::path file = folder.path() / "entry";
  EXPECT_EQ(read_sealed(file), std::nullopt);

  const std::string content("two\nlines\0and more", 18);
  write_sealed(file, content);
  EXPECT_EQ(read_sealed(file), content);

  const std::string whole = read_file(file);
  for (const std::string& damaged : {whole.substr(0, whole.size() - 1), whole + "x", content}) {
    write_file(file, damaged);
    EXPECT_EQ(read_sealed(file), std::nullopt);
  }
}

TEST(SealedFile, APlaceThatCannotBeWrittenIsNoError) {
  const TempDir folder;
  write_file(folder.path() / "file", "");
  write_sealed(folder.path() / "file/entry", "content");
  EXPECT_EQ(read_sealed(folder.path() / "file/entry"), std::nullopt);
}

}  // namespace
}  // namespace felloe
