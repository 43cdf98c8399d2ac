#include "store/prune.hpp"

#include <algorithm>
#include <ctime>
#include <limits>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/file_status.hpp"
#include "base/interrupt.hpp"
#include "store/blobs.hpp"
#include "store/cache.hpp"
#include "store/sharing.hpp"

namespace felloe::store {
namespace {

// This file tells backup programs to skip the folder.
constexpr std::string_view mark_name = "CACHEDIR.TAG";
constexpr std::string_view mark_text =
    "Signature: 8a477f597d28d172789f06886806bc55\n# felloe's cache, layout 1\n";

// File systems stamp files by a clock that lags the real one.
constexpr std::int64_t clock_slack = one_second;

fs::path gate_path() {
  return cache_root() / "locks/gate";
}

std::vector<fs::path> children(const fs::path& folder) {
  std::error_code ignored;
  return {fs::directory_iterator(folder, ignored), fs::directory_iterator()};
}

std::int64_t last_use(const fs::path& entry) {
  const auto status = file_status(entry);
  const std::int64_t noted = file_status(use_note_path(entry)).value_or(FileStatus{}).modified;
  return status ? std::max({status->modified, status->changed, noted}) : 0;
}

std::uint64_t size_of(const fs::path& path) {
  std::error_code ignored;
  const fs::file_status type = fs::symlink_status(path, ignored);
  std::uint64_t bytes = 0;
  if (fs::is_directory(type)) {
    for (const fs::path& child : children(path)) bytes += size_of(child);
  } else if (const auto status = fs::is_regular_file(type) ? file_status(path) : std::nullopt) {
    bytes = status->size / std::max<std::uint64_t>(status->links, 1);
  }
  return bytes;
}

std::int64_t start_of_oldest_active_run() {
  std::int64_t oldest = std::numeric_limits<std::int64_t>::max();
  for (const fs::path& run : children(cache_root() / "runs")) {
    const auto started = file_status(run / "started");
    if (started && !FileLock::try_acquire(entry_lock_path(run))) {
      oldest = std::min(oldest, started->modified - clock_slack);
    }
  }
  return oldest;
}

// Renames the entry before removing it, so that no other process sees it half removed.
bool discard(const fs::path& entry, std::int64_t protected_since, const fs::path& trash) {
  std::optional<FileLock> lock;
  if (fs::is_directory(entry) || fs::exists(entry_lock_path(entry))) {
    lock = FileLock::try_acquire(entry_lock_path(entry));
    if (!lock) return false;
  }
  if (last_use(entry) >= protected_since) return false;
  std::error_code error;
  fs::rename(entry, trash / unique_name(), error);
  if (error) return false;
  fs::remove(use_note_path(entry), error);
  return true;
}

// What another user did not share stays, until that user prunes.
void empty_trash(const fs::path& trash) {
  for (const fs::path& path : children(trash)) {
    try {
      remove_tree(path);
    } catch (const Error&) {
      if (!is_cache_shared()) throw;
    }
  }
  std::error_code not_empty;
  fs::remove(trash, not_empty);
}

fs::path new_run_folder() {
  prepare_cache();
  return cache_entry("runs", fmt::format("{}-{}", utc_text(std::time(nullptr), "%Y%m%d-%H%M%S"),
                                         unique_name().substr(0, 6)));
}

}  // namespace

ActiveRun::ActiveRun()
    : folder_(new_run_folder()),
      lock_(FileLock::acquire(entry_lock_path(folder_), FileLock::Mode::shared)) {
  const FileLock gate = FileLock::acquire(gate_path(), FileLock::Mode::shared);
  if (!fs::exists(cache_root() / mark_name)) write_file(cache_root() / mark_name, mark_text);
  make_shared_folder(folder_);
  write_file(folder_ / "started", "");
}

std::vector<CacheEntry> list_cache() {
  std::vector<CacheEntry> entries;
  for (const std::string_view area : cache_areas) {
    // Other folders may have such names too; `repair` alone leaves no mark.
    if (area != "deflated" && !fs::exists(cache_root() / mark_name)) continue;
    for (const fs::path& path : children(cache_root() / area)) {
      check_interrupt();
      entries.push_back({std::string(area), path, size_of(path), last_use(path)});
    }
  }
  std::ranges::sort(entries, {}, &CacheEntry::used);
  return entries;
}

PruneResult prune(const PruneLimits& limits) {
  PruneResult result;
  const std::vector<CacheEntry> entries = list_cache();
  if (entries.empty()) return result;
  for (const CacheEntry& entry : entries) result.kept_bytes += entry.bytes;

  const FileLock alone = FileLock::acquire(cache_root() / "locks/prune");
  const fs::path trash = cache_root() / "felloe-trash";
  make_shared_folder(trash);
  {
    const FileLock gate = FileLock::acquire(gate_path());
    const std::int64_t protected_since = start_of_oldest_active_run();
    for (const CacheEntry& entry : entries) {
      if (entry.area == "choices" && !limits.choices) continue;
      const bool too_much =
          limits.max_bytes && (result.kept_bytes > *limits.max_bytes || *limits.max_bytes == 0);
      const bool too_old = limits.used_since && entry.used < *limits.used_since;
      if (!too_much && !too_old && entry.area != "work") continue;
      const std::int64_t earlier = entry.area == "blobs" ? blob_mark_lasts : 0;
      if (!discard(entry.path, protected_since - earlier, trash)) {
        ++result.in_use;
        continue;
      }
      ++result.removed;
      result.removed_bytes += entry.bytes;
      result.kept_bytes -= entry.bytes;
    }
  }
  empty_trash(trash);
  return result;
}

}  // namespace felloe::store
