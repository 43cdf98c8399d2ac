#include "store/cache.hpp"

#include "base/error.hpp"
#include "base/os.hpp"
#include "base/system.hpp"

namespace felloe {
namespace {

// Each blob's path starts with the root, and following its links takes a system call for each part.
const fs::path& resolved(const fs::path& path) {
  thread_local fs::path given, real;
  if (path != given) {
    real = fs::weakly_canonical(path);
    given = path;
  }
  return real;
}

}  // namespace

fs::path cache_root() {
  if (const auto own = variable("FELLOE_CACHE_DIR")) return resolved(fs::absolute(*own));
  const auto xdg = variable("XDG_CACHE_HOME");
  if (xdg && fs::path(*xdg).is_absolute()) return resolved(*xdg) / "felloe";
  if (const auto usual = user_cache_folder()) return *usual / "felloe";
  throw Error("there is no folder for the cache: HOME is not set", "set FELLOE_CACHE_DIR");
}

fs::path cache_entry(std::string_view area, std::string_view name) {
  return cache_root() / area / name;
}

void touch_entry(const fs::path& entry) {
  std::error_code error;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), error);
  if (error == std::errc::operation_not_permitted) note_use(entry);
}

fs::path use_note_path(const fs::path& entry) {
  return entry_lock_path(entry) += ".used";
}

void note_use(const fs::path& entry) {
  try {
    write_file(use_note_path(entry), "");
  } catch (const std::exception&) {
    // A cache that is full or read-only can still be read.
  }
}

fs::path entry_lock_path(const fs::path& entry) {
  const fs::path area = entry.parent_path();
  return area.parent_path() / "locks" / area.filename() / entry.filename();
}

}  // namespace felloe
