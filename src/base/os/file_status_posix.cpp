#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <array>
#include <ctime>

#include "base/file_status.hpp"

namespace felloe {
namespace {

std::int64_t nanoseconds(const timespec& time) {
  return time.tv_sec * one_second + time.tv_nsec;
}

}  // namespace

std::optional<FileStatus> file_status(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileStatus{static_cast<std::uint64_t>(status.st_size),
                    status.st_ino,
                    status.st_nlink,
                    nanoseconds(status.st_mtim),
                    nanoseconds(status.st_ctim),
                    status.st_uid};
}

bool set_modified(const fs::path& path, std::int64_t time) {
  const timespec value{time / one_second, time % one_second};
  const std::array<timespec, 2> times{value, value};
  return utimensat(AT_FDCWD, path.c_str(), times.data(), 0) == 0;
}

std::int64_t time_now() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return nanoseconds(now);
}

bool can_run_programs_in(const fs::path& folder) {
  struct statvfs mount {};
  return statvfs(folder.c_str(), &mount) != 0 || (mount.f_flag & ST_NOEXEC) == 0;
}

}  // namespace felloe
