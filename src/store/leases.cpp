#include "store/leases.hpp"

#include "base/hash.hpp"
#include "store/cache.hpp"
#include "store/manifest.hpp"
#include "store/sharing.hpp"

namespace felloe::store {
namespace {

constexpr const char* mark_name = ".felloe-made-2";

}  // namespace

void Leases::hold(const fs::path& entry) {
  locks_.push_back(FileLock::acquire(entry_lock_path(entry), FileLock::Mode::shared));
  touch_entry(entry);
}

bool Leases::hold_if_made(const fs::path& entry) {
  if (checked_.contains(entry)) return true;
  hold(entry);
  if (!matches_manifest(entry, entry / mark_name)) return false;
  checked_.insert(entry);
  return true;
}

fs::path Leases::ensure(const fs::path& entry, const std::function<void(const fs::path&)>& make) {
  if (hold_if_made(entry)) return entry;
  const fs::path mark = entry / mark_name;
  const FileLock making = FileLock::acquire(entry_lock_path(entry) += ".make");
  if (matches_manifest(entry, mark)) return entry;
  std::error_code not_own;
  fs::remove(mark, not_own);
  clear_entry(entry);
  fs::create_directories(entry.parent_path());
  try {
    make(entry);
    share_entry(entry);
    write_manifest(entry, mark);
  } catch (...) {
    remove_tree(entry);
    throw;
  }
  return entry;
}

std::string short_key(std::string_view text) {
  return sha256(text).hex().substr(0, 16);
}

}  // namespace felloe::store
