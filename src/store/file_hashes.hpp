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

  // These two may be called from many threads at once.
  std::string digest(const fs::path& file);
  // The same, and the bytes that have this digest are then in the store.
  std::string store(const fs::path& file);
  // Keeps the files that were asked for, and forgets the others.
  void save() const;

 private:
  std::string find(const fs::path& file, bool storing);

  fs::path entry_;
  fs::path blobs_;
  std::unordered_map<std::string, std::string> known_;  // by the signature of a status
  std::unordered_map<std::string, std::string> asked_;
  std::mutex mutex_;
};

}  // namespace felloe::store
