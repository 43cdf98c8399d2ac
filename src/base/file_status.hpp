// What the file system says of a file, beyond std::filesystem.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/format.hpp"

namespace felloe {

constexpr std::int64_t one_second = 1'000'000'000;

// Times are nanoseconds since 1970.
struct FileStatus {
  std::uint64_t size = 0;
  std::uint64_t number = 0;  // the inode
  std::uint64_t links = 0;
  std::int64_t modified = 0;
  std::int64_t changed = 0;  // moves with every write; no program can set it back
  std::uint64_t owner = 0;   // 0 where the system has no user numbers

  // A fingerprint of the status, which differs after any write to the file. It is not
  // cryptographic.
  std::string signature() const;
  // A newer file could be written again within the same tick of the file system's clock, and then
  // keep its signature.
  bool is_settled_at(std::int64_t time) const { return changed < time - 2 * one_second; }
};

// Follows symbolic links. Nothing where there is no such file.
std::optional<FileStatus> file_status(const fs::path& path);
// It is empty where there is no such file.
inline std::string file_signature(const fs::path& path) {
  const auto status = file_status(path);
  return status ? status->signature() : "";
}
bool set_modified(const fs::path& path, std::int64_t time);
std::int64_t time_now();

// False on a file system that is mounted noexec.
bool can_run_programs_in(const fs::path& folder);

}  // namespace felloe
