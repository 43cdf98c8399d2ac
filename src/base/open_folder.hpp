// Asks about many files below one folder. Where the system can, it looks the folder up only once.
#pragma once

#include "base/file_status.hpp"

namespace felloe {

class OpenFolder {
 public:
  explicit OpenFolder(fs::path path);
  OpenFolder(const OpenFolder&) = delete;
  OpenFolder& operator=(const OpenFolder&) = delete;
  ~OpenFolder();

  const fs::path& path() const { return path_; }
  // As file_status().
  std::optional<FileStatus> status_of(const char* name) const;
  // Nothing where there is no such symbolic link.
  std::optional<std::string> target_of(const char* name) const;

 private:
  fs::path path_;
  int descriptor_ = -1;
};

}  // namespace felloe
