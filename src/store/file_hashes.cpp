#include "store/file_hashes.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/file_status.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "store/blobs.hpp"
#include "store/cache.hpp"

namespace felloe::store {
namespace {

std::string seal(std::string_view lines) {
  return fmt::format("felloe hashes 1 {}", sha256(lines).hex());
}

}  // namespace

FileHashes::FileHashes(const fs::path& scope)
    : entry_(cache_entry("hashes", sha256(scope.string()).hex().substr(0, 32))) {
  if (!file_status(entry_)) return;
  const std::string text = read_file(entry_);
  const auto parts = split_once(text, "\n");
  if (!parts || parts->first != seal(parts->second)) return;
  const Strings lines = split_lines(parts->second);
  known_.reserve(lines.size());
  for (const std::string& line : lines) {
    if (const auto fields = split_once(line, " "))
      known_[std::string(fields->first)].digest = fields->second;
  }
}

std::string FileHashes::digest(const fs::path& file) {
  return find(file, false);
}

std::string FileHashes::store(const fs::path& file) {
  return find(file, true);
}

std::optional<std::string> FileHashes::known_digest(const FileStatus& status) {
  const auto known = known_.find(status.signature());
  if (known == known_.end()) return std::nullopt;
  known->second.was_asked = true;
  return known->second.digest;
}

std::string FileHashes::find(const fs::path& file, bool storing) {
  const auto status = file_status(file);
  if (!status) fail_with_errno("read", file);
  if (auto known = known_digest(*status)) return std::move(*known);
  const bool settled = status->is_settled_at(time_now());
  std::string digest = storing ? put_file(file) : sha256_of_file(file).hex();
  const std::lock_guard lock(mutex_);
  if (settled) learnt_[status->signature()] = digest;
  return digest;
}

void FileHashes::save() const {
  const auto was_asked = [](const auto& item) { return item.second.was_asked.load(); };
  if (learnt_.empty() && std::ranges::all_of(known_, was_asked)) return touch_entry(entry_);
  std::string lines;
  for (const auto& [signature, known] : known_) {
    if (known.was_asked) lines += fmt::format("{} {}\n", signature, known.digest);
  }
  for (const auto& [signature, digest] : learnt_)
    lines += fmt::format("{} {}\n", signature, digest);
  write_file(entry_, fmt::format("{}\n{}", seal(lines), lines));
}

}  // namespace felloe::store
