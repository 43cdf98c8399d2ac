#include <gtest/gtest.h>

#include "base/edit.hpp"
#include "base/encoding.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/os.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "error_message.hpp"

namespace felloe {
namespace {

TEST(Bytes, ReadsEitherByteOrderAndNeverPastTheEnd) {
  const Bytes bytes{1, 2, 3};
  const ByteView view(bytes);
  EXPECT_EQ(view.read<std::uint16_t>(1), 0x0302);
  EXPECT_EQ(view.read<std::uint16_t>(1, Endian::big), 0x0203);
  EXPECT_THROW(view.read<std::uint16_t>(2), Error);
  EXPECT_THROW(view.sub(2, ~std::uint64_t{0}), Error);
  EXPECT_THROW(view.c_string(0), Error);
}

TEST(Edit, AppliesPatchesInAnyOrderAndRefusesOverlaps) {
  const ByteView original(std::string_view("abcdef"));
  const Bytes edited = edited_copy(original, {{{4, {'Y'}}, {0, {'X'}}}, {'!'}});
  EXPECT_EQ(ByteView(edited).text(), "XbcdYf!");
  EXPECT_THROW(edited_copy(original, {{{0, {1, 2}}, {1, {3}}}}), Error);
}

TEST(Hash, MatchesPublishedVectors) {
  const Digest digest = sha256("abc");
  EXPECT_EQ(digest.hex(), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(to_base64url(digest.view()), "ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0");
  EXPECT_NE(Sha256().field("ab").field("c").finish(), Sha256().field("a").field("bc").finish());
}

TEST(Text, GlobsAsFnmatchDoes) {
  EXPECT_TRUE(glob_match("cp31[0-3]-*", "cp312-manylinux"));
  EXPECT_FALSE(glob_match("cp31[!0-3]-*", "cp312-manylinux"));
  EXPECT_TRUE(glob_match("*a*b", "xaab/ab"));
  EXPECT_TRUE(glob_match("a[b", "a[b"));
  EXPECT_FALSE(glob_match("libfoo.so", "libfoo.so.1"));
}

TEST(Text, SuggestsOnlyNearWords) {
  EXPECT_EQ(closest("comamnd", {"requires", "command"}), "command");
  EXPECT_EQ(closest("banana", {"requires", "command"}), std::nullopt);
}

TEST(File, AppearsOnlyOnCommit) {
  const TempDir folder;
  AtomicFile(folder.path() / "dropped").write(ByteView(std::string_view("x")));
  EXPECT_TRUE(fs::is_empty(folder.path()));
  write_file(folder.path() / "a/b", "kept");
  EXPECT_EQ(read_file(folder.path() / "a/b"), "kept");
}

TEST(File, SharedLocksKeepOutAnExclusiveOne) {
  const TempDir folder;
  const fs::path path = folder.path() / "lock";
  const FileLock held = FileLock::acquire(path, FileLock::Mode::shared);
  EXPECT_TRUE(FileLock::try_acquire(path, FileLock::Mode::shared));
  EXPECT_FALSE(FileLock::try_acquire(path));
}

TEST(Parallel, ThrowsTheErrorOfTheLowestIndex) {
  const auto work = [](std::size_t index) {
    if (index >= 7) fail("at {}", index);
  };
  EXPECT_EQ(error_message([&] { parallel_for(100, work); }), "error: at 7\n");
}

TEST(Os, QuotesForWindows) {
  EXPECT_EQ(windows_quote(R"(a\b)"), R"(a\b)");
  EXPECT_EQ(windows_quote(R"(a \"b\)"), R"("a \\\"b\\")");
  EXPECT_EQ(cmd_quote(R"(C:\a&b\%c)"), R"("C:\a&b\%%cd:~,%c")");
}

}  // namespace
}  // namespace felloe
