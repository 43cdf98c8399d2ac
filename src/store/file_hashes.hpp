// The digests of files, remembered between runs for as long as a file's status stays the same.
#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "base/format.hpp"

namespace felloe::store {

class FileHashes {
 public:
  // Files that are looked at together share a `scope`, such as their folder.
  explicit FileHashes(const fs::path& scope);

  // May be called from many threads at once.
  std::string digest(const fs::path& file);
  // Keeps the files that were asked for, and forgets the others.
  void save() const;

 private:
  fs::path entry_;
  std::unordered_map<std::string, std::string> known_;  // by the signature of a status
  std::unordered_map<std::string, std::string> asked_;
  std::mutex mutex_;
};

}  // namespace felloe::store
