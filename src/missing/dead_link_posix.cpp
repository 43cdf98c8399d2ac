#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "missing/dead_link.hpp"

namespace felloe::missing {
namespace {

// In 2001, which every file system can hold.
constexpr timespec long_ago{1'000'000'000, 0};

}  // namespace

void make_dead_link(const fs::path& link) {
  // The target's folder does not exist, so not even a write through the link can create it.
  if (symlink(".no-folder/no-file", link.c_str()) != 0) return;
  const std::array<timespec, 2> times{long_ago, long_ago};
  utimensat(AT_FDCWD, link.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

bool was_followed(const fs::path& link) {
  struct stat status {};
  return lstat(link.c_str(), &status) == 0 && status.st_atim.tv_sec != long_ago.tv_sec;
}

}  // namespace felloe::missing
