#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/file_pieces.hpp"
#include "base/interrupt.hpp"
#include "base/os/descriptor_posix.hpp"

namespace felloe {
namespace {

// The file and its size.
std::pair<Descriptor, std::size_t> open_regular_file(const fs::path& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) fail_with_errno("read", path);
  if (!S_ISREG(status.st_mode)) fail("cannot read {}: it is not a regular file", path);
  return {std::move(file), static_cast<std::size_t>(status.st_size)};
}

// Whoever may write in a folder may take the locks there, whatever the umask of their maker.
int open_lock_file(const fs::path& path) {
  const int made = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0664);
  if (made >= 0) {
    struct stat folder {};
    if (stat(path.parent_path().c_str(), &folder) == 0 && (folder.st_mode & S_IWGRP) != 0)
      fchmod(made, 0664);
    return made;
  }
  if (errno != EEXIST) return -1;
  const int existing = open(path.c_str(), O_RDWR | O_CLOEXEC);
  // Only NFS needs more than the right to read.
  return existing < 0 && errno == EACCES ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : existing;
}

}  // namespace

MappedFile::MappedFile(const fs::path& path) {
  const auto [file, size] = open_regular_file(path);
  if (size == 0) return;
  void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED) fail_with_errno("map", path);
  view_ = {static_cast<const std::uint8_t*>(address), size};
}

MappedFile::MappedFile(MappedFile&& other) noexcept : view_(std::exchange(other.view_, {})) {}

MappedFile& MappedFile::operator=(MappedFile&& other) noexcept {
  std::swap(view_, other.view_);
  return *this;
}

MappedFile::~MappedFile() {
  if (!view_.empty()) munmap(const_cast<std::uint8_t*>(view_.data()), view_.size());
}

AtomicFile::AtomicFile(fs::path path, unsigned mode)
    : path_(std::move(path)), partial_(path_.parent_path() / (".partial-" + unique_name())) {
  if (path_.has_parent_path()) fs::create_directories(path_.parent_path());
  descriptor_ = open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor_ < 0) fail_with_errno("write", path_);
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!partial_.empty()) unlink(partial_.c_str());
}

void AtomicFile::write(ByteView bytes) {
  write_at(size_, bytes);
}

void AtomicFile::write_at(std::uint64_t offset, ByteView bytes) {
  while (!bytes.empty()) {
    check_interrupt();
    const ssize_t count =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_with_errno("write", path_);
    offset += count;
    bytes = bytes.from(count);
  }
  size_ = std::max(size_, offset);
}

void AtomicFile::commit() {
  if (close(std::exchange(descriptor_, -1)) != 0) fail_with_errno("write", path_);
  if (rename(partial_.c_str(), path_.c_str()) != 0) fail_with_errno("write", path_);
  partial_.clear();
}

std::optional<FileLock> FileLock::try_acquire(const fs::path& path, Mode mode) {
  fs::create_directories(path.parent_path());
  FileLock lock(open_lock_file(path));
  if (lock.descriptor_ < 0) fail_with_errno("lock", path);
  if (flock(lock.descriptor_, LOCK_NB | (mode == Mode::shared ? LOCK_SH : LOCK_EX)) == 0) {
    return lock;
  }
  if (errno != EWOULDBLOCK && errno != EINTR) fail_with_errno("lock", path);
  return std::nullopt;
}

FileLock FileLock::acquire(const fs::path& path, Mode mode) {
  // Polls, because a blocked flock would not notice a Ctrl-C that another thread took.
  for (;;) {
    if (auto lock = try_acquire(path, mode)) return std::move(*lock);
    check_interrupt();
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
  }
}

FileLock::FileLock(FileLock&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

FileLock& FileLock::operator=(FileLock&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

FileLock::~FileLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::string read_file(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_with_errno("read", path);
  std::string content;
  std::array<char, 1 << 16> buffer;
  for (;;) {
    const ssize_t count = read(file.get(), buffer.data(), buffer.size());
    if (count == 0) return content;
    if (count < 0 && errno != EINTR) fail_with_errno("read", path);
    if (count > 0) content.append(buffer.data(), count);
  }
}

void read_in_pieces(const fs::path& path, const std::function<void(std::string_view)>& take) {
  auto [file, left] = open_regular_file(path);
  std::array<char, 1 << 16> buffer;
  while (left > 0) {
    const ssize_t count = read(file.get(), buffer.data(), std::min(left, buffer.size()));
    if (count == 0) return;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_with_errno("read", path);
    take({buffer.data(), static_cast<std::size_t>(count)});
    left -= count;
  }
}

}  // namespace felloe
