#include <gtest/gtest.h>

#include "base/file_status.hpp"
#include "store/cache.hpp"
#include "store/leases.hpp"
#include "temporary_cache.hpp"

namespace felloe::store {
namespace {

TEST(Leases, EachOfManyFilesAndLinksIsChecked) {
  const TemporaryCache cache;
  const fs::path entry = cache_entry("prefixes", "tool");
  int times_made = 0;
  const auto times_made_now = [&] {
    Leases().ensure(entry, [&](const fs::path& folder) {
      for (int i = 0; i < 1001; ++i) write_file(folder / "lib" / std::to_string(i), "whole");
      fs::create_symlink("lib/0", folder / "link");
      ++times_made;
    });
    return times_made;
  };
  EXPECT_EQ(times_made_now(), 1);
  // A new time alone is no damage.
  set_modified(entry / "lib/7", one_second);
  EXPECT_EQ(times_made_now(), 1);
  EXPECT_EQ(times_made_now(), 1);
  write_file(entry / "lib/7", "WHOLE");
  EXPECT_EQ(times_made_now(), 2);
  fs::remove(entry / "lib/1000");
  EXPECT_EQ(times_made_now(), 3);
  fs::remove(entry / "link");
  fs::create_symlink("lib/1", entry / "link");
  EXPECT_EQ(times_made_now(), 4);
}

}  // namespace
}  // namespace felloe::store
