#include <algorithm>
#include <array>
#include <chrono>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/file_pieces.hpp"
#include "base/file_status.hpp"
#include "base/interrupt.hpp"
#include "base/open_folder.hpp"
#include "base/os/api_windows.hpp"

namespace felloe {
namespace {

// Windows counts tenths of microseconds from 1601.
constexpr std::int64_t ticks_to_1970 = 116'444'736'000'000'000;

std::int64_t nanoseconds(LARGE_INTEGER time) {
  return (time.QuadPart - ticks_to_1970) * 100;
}

// A file that is open or mapped cannot be replaced, but it can be moved aside and then removed.
bool replace_file(const fs::path& from, const fs::path& to) {
  const auto move = [](const fs::path& source, const fs::path& target) {
    return MoveFileExW(long_path(source).c_str(), long_path(target).c_str(),
                       MOVEFILE_REPLACE_EXISTING) != 0;
  };
  // A virus scanner may hold a new file for a moment.
  for (DWORD pause = 10; pause < 1000; pause *= 2) {
    if (move(from, to)) return true;
    std::error_code ignored;
    const fs::path aside = to.parent_path() / (".partial-" + unique_name());
    if (fs::is_regular_file(to, ignored) && move(to, aside)) {
      const bool done = move(from, to);
      if (done) {
        DeleteFileW(long_path(aside).c_str());
      } else {
        move(aside, to);
      }
      if (done) return true;
    }
    Sleep(pause);
  }
  return move(from, to);
}

}  // namespace

MappedFile::MappedFile(const fs::path& path) {
  const Handle file = open_file(path, GENERIC_READ, OPEN_EXISTING);
  LARGE_INTEGER size{};
  if (!file || GetFileSizeEx(file.get(), &size) == 0) fail_with_last_error("read", path);
  if (size.QuadPart == 0) return;
  const Handle mapping(CreateFileMappingW(file.get(), nullptr, PAGE_READONLY, 0, 0, nullptr));
  const void* address = mapping ? MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, 0) : nullptr;
  if (address == nullptr) fail_with_last_error("map", path);
  view_ = {static_cast<const std::uint8_t*>(address), static_cast<std::size_t>(size.QuadPart)};
}

MappedFile::MappedFile(MappedFile&& other) noexcept : view_(std::exchange(other.view_, {})) {}

MappedFile& MappedFile::operator=(MappedFile&& other) noexcept {
  std::swap(view_, other.view_);
  return *this;
}

MappedFile::~MappedFile() {
  if (!view_.empty()) UnmapViewOfFile(view_.data());
}

AtomicFile::AtomicFile(fs::path path, unsigned /*mode*/)
    : path_(std::move(path)), partial_(path_.parent_path() / (".partial-" + unique_name())) {
  if (path_.has_parent_path()) fs::create_directories(path_.parent_path());
  Handle file = open_file(partial_, GENERIC_WRITE, CREATE_NEW);
  if (!file) fail_with_last_error("write", path_);
  descriptor_ = file.release();
}

AtomicFile::~AtomicFile() {
  if (descriptor_ != -1) CloseHandle(Handle::of(descriptor_));
  if (!partial_.empty()) DeleteFileW(long_path(partial_).c_str());
}

void AtomicFile::write(ByteView bytes) {
  write_at(size_, bytes);
}

void AtomicFile::write_at(std::uint64_t offset, ByteView bytes) {
  check_interrupt();
  if (!write_all(Handle::of(descriptor_), offset, bytes.text()))
    fail_with_last_error("write", path_);
  size_ = std::max(size_, offset + bytes.size());
}

void AtomicFile::commit() {
  CloseHandle(Handle::of(std::exchange(descriptor_, -1)));
  if (!replace_file(partial_, path_)) fail_with_last_error("write", path_);
  partial_.clear();
}

std::optional<FileLock> FileLock::try_acquire(const fs::path& path, Mode mode) {
  fs::create_directories(path.parent_path());
  Handle file = open_file(path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS);
  if (!file) fail_with_last_error("lock", path);
  OVERLAPPED start{};
  const DWORD kind = mode == Mode::shared ? 0 : LOCKFILE_EXCLUSIVE_LOCK;
  if (LockFileEx(file.get(), kind | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &start) != 0) {
    return FileLock(file.release());
  }
  if (GetLastError() != ERROR_LOCK_VIOLATION) fail_with_last_error("lock", path);
  return std::nullopt;
}

FileLock FileLock::acquire(const fs::path& path, Mode mode) {
  for (;; Sleep(25)) {
    if (auto lock = try_acquire(path, mode)) return std::move(*lock);
    check_interrupt();
  }
}

FileLock::FileLock(FileLock&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

FileLock& FileLock::operator=(FileLock&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

FileLock::~FileLock() {
  if (descriptor_ == -1) return;
  const Handle file(Handle::of(descriptor_));
  UnlockFile(file.get(), 0, 0, 1, 0);  // closing alone may take its time
}

std::string read_file(const fs::path& path) {
  const Handle file = open_file(path, GENERIC_READ, OPEN_EXISTING);
  std::string content;
  std::array<char, 1 << 16> buffer;
  for (DWORD count = 1; count != 0; content.append(buffer.data(), count)) {
    if (!file || ReadFile(file.get(), buffer.data(), buffer.size(), &count, nullptr) == 0) {
      fail_with_last_error("read", path);
    }
  }
  return content;
}

std::optional<FileStatus> file_status(const fs::path& path) {
  const Handle file =
      open_file(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  BY_HANDLE_FILE_INFORMATION facts{};
  FILE_BASIC_INFO times{};
  if (!file || GetFileInformationByHandle(file.get(), &facts) == 0 ||
      GetFileInformationByHandleEx(file.get(), FileBasicInfo, &times, sizeof times) == 0) {
    return std::nullopt;
  }
  return FileStatus{std::uint64_t{facts.nFileSizeHigh} << 32 | facts.nFileSizeLow,
                    std::uint64_t{facts.nFileIndexHigh} << 32 | facts.nFileIndexLow,
                    facts.nNumberOfLinks, nanoseconds(times.LastWriteTime),
                    nanoseconds(times.ChangeTime)};
}

OpenFolder::OpenFolder(fs::path path) : path_(std::move(path)) {}

OpenFolder::~OpenFolder() = default;

std::optional<FileStatus> OpenFolder::status_of(const char* name) const {
  return file_status(path_ / name);
}

bool OpenFolder::set_modified_of(const char* name, std::int64_t time) const {
  return set_modified(path_ / name, time);
}

std::optional<PlainFile> OpenFolder::plain_file(const char* name) const {
  std::error_code absent;
  const fs::file_status type = fs::symlink_status(path_ / name, absent);
  const auto status = fs::is_regular_file(type) ? status_of(name) : std::nullopt;
  if (!status) return std::nullopt;
  return PlainFile{*status, (type.permissions() & fs::perms::owner_exec) != fs::perms::none};
}

std::optional<std::string> OpenFolder::target_of(const char* name) const {
  std::error_code absent;
  if (!fs::is_symlink(path_ / name, absent)) return std::nullopt;
  return fs::read_symlink(path_ / name).string();
}

bool set_modified(const fs::path& path, std::int64_t time) {
  const Handle file =
      open_file(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  const std::uint64_t ticks = time / 100 + ticks_to_1970;
  const FILETIME value{static_cast<DWORD>(ticks), static_cast<DWORD>(ticks >> 32)};
  return file && SetFileTime(file.get(), nullptr, &value, &value) != 0;
}

std::int64_t time_now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

void read_in_pieces(const fs::path& path, const std::function<void(std::string_view)>& take) {
  const Handle file = open_file(path, GENERIC_READ, OPEN_EXISTING);
  LARGE_INTEGER size{};
  if (!file || GetFileSizeEx(file.get(), &size) == 0) fail_with_last_error("read", path);
  std::array<char, 1 << 16> buffer;
  DWORD count = 1;
  for (std::uint64_t left = size.QuadPart; left > 0 && count != 0; left -= count) {
    const auto wanted = static_cast<DWORD>(std::min<std::uint64_t>(left, buffer.size()));
    if (ReadFile(file.get(), buffer.data(), wanted, &count, nullptr) == 0)
      fail_with_last_error("read", path);
    take({buffer.data(), count});
  }
}

bool can_run_programs_in(const fs::path& /*folder*/) {
  return true;
}

}  // namespace felloe
