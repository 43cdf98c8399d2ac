// Asks about many files below one folder. Where the system can, it looks the folder up only once.
#pragma once

#include "base/file_status.hpp"

namespace felloe {

struct PlainFile {
  FileStatus status;
  bool is_program = false;
};

class OpenFolder {
 public:
  explicit OpenFolder(fs::path path);
  OpenFolder(const OpenFolder&) = delete;
  OpenFolder& operator=(const OpenFolder&) = delete;
  ~OpenFolder();

  const fs::path& path() const { return path_; }
  // As file_status() and set_modified().
  std::optional<FileStatus> status_of(const char* name) const;
  bool set_modified_of(const char* name, std::int64_t time) const;
  // Nothing unless it is a regular file, and no link to one.
  std::optional<PlainFile> plain_file(const char* name) const;
  // Nothing where there is no such symbolic link.
  std::optional<std::string> target_of(const char* name) const;

 private:
  fs::path path_;
  int descriptor_ = -1;
};

}  // namespace felloe
