// Reading files, and writing them so that they appear whole or not at all.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.hpp"
#include "base/format.hpp"

namespace felloe {

// A regular file, mapped read-only. The mapping is not counted as the process's data.
class MappedFile {
 public:
  explicit MappedFile(const fs::path& path);
  MappedFile(MappedFile&& other) noexcept;
  MappedFile& operator=(MappedFile&& other) noexcept;
  ~MappedFile();

  ByteView view() const { return view_; }

 private:
  ByteView view_;
};

// Written under a hidden name beside `path`; only commit() makes it appear. Makes missing folders.
class AtomicFile {
 public:
  explicit AtomicFile(fs::path path, unsigned mode = 0644);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(ByteView bytes);  // at the end; not buffered
  void write_at(std::uint64_t offset, ByteView bytes);
  std::uint64_t size() const { return size_; }
  void commit();

 private:
  fs::path path_;
  fs::path partial_;
  int descriptor_ = -1;
  std::uint64_t size_ = 0;
};

// A new folder inside `parent`, removed with its content.
class TempDir {
 public:
  explicit TempDir(const fs::path& parent = fs::temp_directory_path());
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

// An advisory lock, which ends with its holder however that ends. Its file must never be removed.
class FileLock {
 public:
  enum class Mode { shared, exclusive };

  static FileLock acquire(const fs::path& path, Mode mode = Mode::exclusive);
  static std::optional<FileLock> try_acquire(const fs::path& path, Mode mode = Mode::exclusive);
  FileLock(FileLock&& other) noexcept;
  FileLock& operator=(FileLock&& other) noexcept;
  ~FileLock();

 private:
  explicit FileLock(int descriptor) : descriptor_(descriptor) {}
  int descriptor_;
};

std::string read_file(const fs::path& path);
void write_file(const fs::path& path, std::string_view content, unsigned mode = 0644);
void copy_file_atomically(const fs::path& from, const fs::path& to, unsigned mode = 0644);

// Removes a file or tree, read-only folders included. A missing one is no error.
void remove_tree(const fs::path& path);

// Whether `path` is `folder` or lies under it, going by the spelling alone.
bool is_inside(const fs::path& path, const fs::path& folder);

// A name that no other process or call gets.
std::string unique_name();

}  // namespace felloe
