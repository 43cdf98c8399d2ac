#include "store/file_hashes.hpp"

#include "base/error.hpp"
#include "base/file_status.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "store/blobs.hpp"
#include "store/cache.hpp"

namespace felloe::store {
namespace {

// A file this new could be written again within the same tick of the file system's clock.
constexpr std::int64_t settling_time = 2 * one_second;

std::string seal(std::string_view lines) {
  return fmt::format("felloe hashes 1 {}", sha256(lines).hex());
}

}  // namespace

FileHashes::FileHashes(const fs::path& scope)
    : entry_(cache_entry("hashes", sha256(scope.string()).hex().substr(0, 32))),
      blobs_(cache_root() / "blobs") {
  if (!file_status(entry_)) return;
  const std::string text = read_file(entry_);
  const auto parts = split_once(text, "\n");
  if (!parts || parts->first != seal(parts->second)) return;
  for (const std::string& line : split_lines(parts->second)) {
    if (const auto fields = split_once(line, " ")) known_.emplace(fields->first, fields->second);
  }
}

std::string FileHashes::digest(const fs::path& file) {
  return find(file, false);
}

std::string FileHashes::store(const fs::path& file) {
  return find(file, true);
}

std::string FileHashes::find(const fs::path& file, bool storing) {
  const auto status = file_status(file);
  if (!status) fail_with_errno("read", file);
  const bool settled = status->changed < time_now() - settling_time;
  const auto known = known_.find(status->signature());
  std::string digest;
  // The blob is not marked as used, so that a run with nothing to do writes nothing for it.
  if (known != known_.end() && (!storing || file_status(blobs_ / known->second))) {
    digest = known->second;
  } else {
    digest = storing ? put_file(file) : sha256_of_file(file).hex();
  }
  const std::lock_guard lock(mutex_);
  if (settled) asked_[status->signature()] = digest;
  return digest;
}

void FileHashes::save() const {
  if (asked_ == known_) return touch_entry(entry_);
  std::string lines;
  for (const auto& [signature, digest] : asked_) lines += fmt::format("{} {}\n", signature, digest);
  write_file(entry_, fmt::format("{}\n{}", seal(lines), lines));
}

}  // namespace felloe::store
