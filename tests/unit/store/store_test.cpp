#include <gtest/gtest.h>

#include "base/error.hpp"
#include "store/blobs.hpp"
#include "store/cache.hpp"
#include "store/leases.hpp"
#include "store/tree.hpp"
#include "temporary_cache.hpp"

namespace felloe::store {
namespace {

TreeEntry file_with(std::string_view content) {
  return {TreeEntry::Kind::file, put_text(content)};
}

TEST(Tree, AStoredFolderChecksOutWithTheSameFiles) {
  const TemporaryCache cache;
  write_file(cache.path("from/sub/a.txt"), "one");
  Tree tree;
  add_to_tree(tree, cache.path("from"), "");
  check_out(load_tree(save_tree(tree)), cache.path("to"));
  EXPECT_EQ(read_file(cache.path("to/sub/a.txt")), "one");
}

TEST(Tree, CheckingOutRemovesOnlyFilesOfThePreviousTree) {
  const TemporaryCache cache;
  const Tree previous{{"old.c", file_with("old")}};
  check_out(previous, cache.path("work"));
  write_file(cache.path("work/built.o"), "object");
  check_out({{"new.c", file_with("new")}}, cache.path("work"), previous);
  EXPECT_FALSE(fs::exists(cache.path("work/old.c")));
  EXPECT_TRUE(fs::exists(cache.path("work/built.o")));
}

TEST(Tree, APathOutsideTheFolderIsRefused) {
  const TemporaryCache cache;
  const std::string digest = save_tree({{"../escape", file_with("x")}});
  EXPECT_THROW(load_tree(digest), Error);
}

TEST(Tree, IsMissingWhileOneOfItsBlobsIs) {
  const TemporaryCache cache;
  EXPECT_TRUE(has_tree(save_tree({{"a", file_with("x")}})));
  EXPECT_FALSE(has_tree(save_tree({{"a", {TreeEntry::Kind::file, std::string(64, '0')}}})));
}

TEST(Leases, AnEntryIsMadeAgainOnlyWhenItIsDamaged) {
  const TemporaryCache cache;
  const fs::path entry = cache_entry("prefixes", "tool");
  int times_made = 0;
  const auto make = [&](const fs::path& folder) {
    write_file(folder / "program", "whole");
    ++times_made;
  };
  Leases().ensure(entry, make);
  Leases().ensure(entry, make);
  EXPECT_EQ(times_made, 1);
  write_file(entry / "program", "cut");
  Leases().ensure(entry, make);
  EXPECT_EQ(times_made, 2);
}

TEST(Leases, AFailedAttemptLeavesNoEntry) {
  const TemporaryCache cache;
  const fs::path entry = cache_entry("prefixes", "tool");
  const auto make = [](const fs::path& folder) {
    write_file(folder / "half", "x");
    fail("the download broke");
  };
  EXPECT_THROW(Leases().ensure(entry, make), Error);
  EXPECT_FALSE(fs::exists(entry));
}

TEST(Leases, AnEntryIsLockedWhileItIsHeld) {
  const TemporaryCache cache;
  const fs::path entry = cache_entry("prefixes", "tool");
  {
    Leases leases;
    leases.hold(entry);
    EXPECT_FALSE(FileLock::try_acquire(entry_lock_path(entry)));
  }
  EXPECT_TRUE(FileLock::try_acquire(entry_lock_path(entry)));
}

}  // namespace
}  // namespace felloe::store
