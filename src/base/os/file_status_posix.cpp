#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <ctime>

#include "base/file_status.hpp"
#include "base/open_folder.hpp"

namespace felloe {
namespace {

std::int64_t nanoseconds(const timespec& time) {
  return time.tv_sec * one_second + time.tv_nsec;
}

FileStatus converted(const struct stat& status) {
  return FileStatus{static_cast<std::uint64_t>(status.st_size),
                    status.st_ino,
                    status.st_nlink,
                    nanoseconds(status.st_mtim),
                    nanoseconds(status.st_ctim),
                    status.st_uid};
}

std::optional<FileStatus> status_below(int folder, const char* name) {
  struct stat status {};
  if (fstatat(folder, name, &status, 0) != 0) return std::nullopt;
  return converted(status);
}

bool set_modified_below(int folder, const char* name, std::int64_t time) {
  const timespec value{time / one_second, time % one_second};
  const std::array<timespec, 2> times{value, value};
  return utimensat(folder, name, times.data(), 0) == 0;
}

}  // namespace

std::optional<FileStatus> file_status(const fs::path& path) {
  return status_below(AT_FDCWD, path.c_str());
}

OpenFolder::OpenFolder(fs::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {}

OpenFolder::~OpenFolder() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::optional<FileStatus> OpenFolder::status_of(const char* name) const {
  return status_below(descriptor_, name);
}

bool OpenFolder::set_modified_of(const char* name, std::int64_t time) const {
  return set_modified_below(descriptor_, name, time);
}

std::optional<PlainFile> OpenFolder::plain_file(const char* name) const {
  struct stat status {};
  if (fstatat(descriptor_, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
    return std::nullopt;
  return PlainFile{converted(status), (status.st_mode & S_IXUSR) != 0};
}

std::optional<std::string> OpenFolder::target_of(const char* name) const {
  std::array<char, PATH_MAX> target;
  const ssize_t size = readlinkat(descriptor_, name, target.data(), target.size());
  if (size < 0) return std::nullopt;
  return std::string(target.data(), static_cast<std::size_t>(size));
}

bool set_modified(const fs::path& path, std::int64_t time) {
  return set_modified_below(AT_FDCWD, path.c_str(), time);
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
