#include "store/blobs.hpp"

#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "store/cache.hpp"
#include "store/prune.hpp"
#include "temporary_cache.hpp"

namespace felloe::store {
namespace {

TEST(Blobs, ThoseThatAreGoneOrDamagedAreMissing) {
  const TemporaryCache cache;
  const std::string whole = put_text("whole"), gone = put_text("gone"), cut = put_text("cut");
  fs::remove(cache_entry("blobs", gone));
  write_file(cache_entry("blobs", cut), "c");
  EXPECT_EQ(missing_blobs({gone, whole, cut}), (std::vector<std::size_t>{0, 2}));
}

TEST(Blobs, OneThatARunFoundWithoutMarkingItStaysUntilTheRunEnds) {
  const TemporaryCache cache;
  const std::string digest = put_text("source");
  // Pruning allows a second for the file system's clock anyway.
  std::this_thread::sleep_for(std::chrono::milliseconds(1200));
  {
    const ActiveRun run;
    EXPECT_TRUE(missing_blobs({digest}).empty());
    prune({.max_bytes = 0});
    EXPECT_TRUE(fs::exists(cache_entry("blobs", digest)));
  }
  prune({.max_bytes = 0});
  EXPECT_FALSE(fs::exists(cache_entry("blobs", digest)));
}

}  // namespace
}  // namespace felloe::store
