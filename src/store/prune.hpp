// Limits the cache's size without disturbing running builds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"

namespace felloe::store {

// A running build. Whatever was used since it began stays in the cache until it ends, and so does a
// blob that was used shortly before.
class ActiveRun {
 public:
  ActiveRun();
  const fs::path& folder() const { return folder_; }  // for its logs; outlasts the run

 private:
  fs::path folder_;
  FileLock lock_;
};

struct CacheEntry {
  std::string area;
  fs::path path;
  std::uint64_t bytes = 0;  // the size of a file with hard links is divided among them
  std::int64_t used = 0;
};

// Least recently used first.
std::vector<CacheEntry> list_cache();

struct PruneLimits {
  std::optional<std::uint64_t> max_bytes;
  std::optional<std::int64_t> used_since;
  bool choices = false;  // whether the versions chosen for projects go too
};

struct PruneResult {
  std::uint64_t removed_bytes = 0;
  std::uint64_t kept_bytes = 0;
  std::size_t removed = 0;
  std::size_t in_use = 0;
};

PruneResult prune(const PruneLimits& limits);

}  // namespace felloe::store
