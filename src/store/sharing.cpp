#include "store/sharing.hpp"

#include "base/error.hpp"
#include "base/file_status.hpp"
#include "store/cache.hpp"

namespace felloe::store {
namespace {

bool has_permission(const fs::path& path, fs::perms permission) {
  std::error_code absent;
  const fs::file_status status = fs::status(path, absent);
  return !absent && (status.permissions() & permission) != fs::perms::none;
}

// Another user's folder cannot be changed, and was opened by that user.
void open_to_group(const fs::path& folder) {
  if (has_permission(folder, fs::perms::group_write)) return;
  std::error_code not_own;
  fs::permissions(folder, fs::perms::group_all, fs::perm_options::add, not_own);
}

void open_tree_to_group(const fs::path& path) {
  std::error_code unreadable;
  if (!fs::is_directory(fs::symlink_status(path, unreadable))) return;
  open_to_group(path);
  for (const fs::directory_entry& entry : fs::directory_iterator(path, unreadable))
    open_tree_to_group(entry.path());
}

}  // namespace

void prepare_cache() {
  const fs::path root = cache_root();
  try {
    fs::create_directories(root / "locks");
    // A folder such as /tmp is open to all, which says nothing about the user's group.
    if (has_permission(root, fs::perms::group_write) &&
        !has_permission(root, fs::perms::others_write))
      open_to_group(root / "locks");
    if (!is_cache_shared()) return;
    for (const char* area : cache_areas) {
      make_shared_folder(root / area);
      make_shared_folder(root / "locks" / area);
    }
  } catch (const fs::filesystem_error& error) {
    throw Error(fmt::format("cannot write to the cache {}: {}", root, error.code().message()),
                "set FELLOE_CACHE_DIR to a folder in which you may write");
  }
}

bool is_cache_shared() {
  return has_permission(cache_root() / "locks", fs::perms::group_write);
}

void make_shared_folder(const fs::path& folder) {
  fs::create_directories(folder);
  if (is_cache_shared()) open_to_group(folder);
}

void share_entry(const fs::path& entry) {
  if (is_cache_shared()) open_tree_to_group(entry);
}

void clear_entry(const fs::path& entry) {
  try {
    remove_tree(entry);
  } catch (const Error&) {
    // It stays an entry of its area, for its owner's next pruning.
    fs::rename(entry, entry.parent_path() / ("abandoned-" + unique_name()));
  }
}

bool is_own(const fs::path& file) {
  // A container or a network file system may record another owner than the process's, so a new file
  // is asked.
  const TempDir probe(cache_root() / "locks");
  const auto status = file_status(file);
  return status && status->owner == file_status(probe.path()).value().owner;
}

fs::path personal_entry(std::string_view area, std::string_view name) {
  for (unsigned number = 1;; ++number) {
    fs::path entry = cache_entry(area, name);
    if (number > 1) entry += fmt::format("-user{}", number);
    // Lock files are never removed, so the user who makes this one keeps the name.
    const fs::path lock = entry_lock_path(entry);
    FileLock::try_acquire(lock, FileLock::Mode::shared);
    // One that all may write is of a cache that was handed over whole, as in an image.
    if (is_own(lock) || has_permission(lock, fs::perms::others_write)) return entry;
  }
}

}  // namespace felloe::store
