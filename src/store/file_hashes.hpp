// The digests of files, remembered between runs for as long as a file's status stays the same.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <unordered_map>

#include "base/file_status.hpp"

namespace felloe::store {

class FileHashes {
 public:
  // Files that are looked at together share a `scope`, such as their folder.
  explicit FileHashes(const fs::path& scope);

  // These three may be called from many threads at once.
  std::string digest(const fs::path& file);
  // The same, but a file that has to be read is also put into the store. The blob of a known file
  // may have been pruned since.
  std::string store(const fs::path& file);
  // The digest of a file with this status, if it is known.
  std::optional<std::string> known_digest(const FileStatus& status);
  // Keeps the files that were asked for, and forgets the others.
  void save() const;

 private:
  std::string find(const fs::path& file, bool storing);

  struct Known {
    std::string digest;
    std::atomic<bool> was_asked = false;
  };

  fs::path entry_;
  // Both are by the signature of a status. Threads share the first with no lock.
  std::unordered_map<std::string, Known> known_;
  std::unordered_map<std::string, std::string> learnt_;
  std::mutex mutex_;
};

}  // namespace felloe::store
