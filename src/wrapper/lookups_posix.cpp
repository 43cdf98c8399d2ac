#include <sys/stat.h>

#include <algorithm>

#include "base/file.hpp"
#include "base/file_status.hpp"
#include "base/hash.hpp"
#include "wrapper/lookups.hpp"

namespace felloe::wrapper {
namespace {

// Each job writes its files anew, so those are compared by content. A link's target counts too,
// since a compiler may follow links itself, and then open the real path.
std::string state_of(const std::string& path, const fs::path& work_folder) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) return "";
  const FolderMask mask(work_folder);
  try {
    std::string link;
    if (S_ISLNK(status.st_mode)) {
      link = sha256(mask.hide(fs::read_symlink(path).string())).hex() + " is ";
      if (stat(path.c_str(), &status) != 0) return link + "missing";
    }
    if (!S_ISREG(status.st_mode)) return link + "no file";
    if (!is_inside(path, work_folder)) return link + file_status(path).value().signature();
    return link + sha256(mask.hide(read_file(path))).hex();
  } catch (const std::exception&) {
    return "unreadable";
  }
}

}  // namespace

LookupRecorder::LookupRecorder(const fs::path& work_folder, const fs::path& prefixes)
    : work_folder_(work_folder), prefixes_(prefixes.string() + "/") {}

bool LookupRecorder::see(const std::string& path, Lookup purpose) {
  const bool is_new = seen_.insert(path).second;
  if (purpose == Lookup::writing) {
    written_.insert(path);
    states_.erase(FolderMask(work_folder_).hide(path));
    return is_new;
  }
  if (!is_new) return false;
  // The kernel's folders hold no headers, and have other files for each process.
  const std::string normal = fs::path(path).lexically_normal().string();
  if (!normal.starts_with(prefixes_) && !normal.starts_with("/proc/") &&
      !normal.starts_with("/sys/"))
    states_[FolderMask(work_folder_).hide(path)] = state_of(path, work_folder_);
  return true;
}

bool can_watch_compiler(const Settings& settings) {
  return settings.driver == Driver::gcc &&
         is_inside(settings.compiler, settings.cache / "prefixes");
}

bool still_hold(const PathStates& states, const fs::path& work_folder) {
  const FolderMask mask(work_folder);
  return std::ranges::all_of(states, [&](const auto& item) {
    return state_of(mask.fill(item.first), work_folder) == item.second;
  });
}

}  // namespace felloe::wrapper
