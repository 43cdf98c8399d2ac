// Files kept by their SHA-256, spelt in hex. A blob appears by atomic rename and is checked
// whenever it is read. Its modification time is set to a fixed value, so one stat() shows whether
// anything wrote to it. Its change time records its last use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "base/file_status.hpp"

namespace felloe::store {

std::string put_text(std::string_view content);
// The digest is that of the bytes that were stored, even if the file is being written.
std::string put_file(const fs::path& file);

// Also marks the blob as used. A damaged one is removed, and counts as missing.
bool has_blob(const std::string& digest);
// Marking costs as much as looking, so missing_blobs() passes over a blob that was marked this
// recently. Pruning allows for that.
constexpr std::int64_t blob_mark_lasts = 600 * one_second;
// As has_blob(), for many at once. Gives the indexes of those that are missing.
std::vector<std::size_t> missing_blobs(const std::vector<std::string_view>& digests);

MappedFile open_blob(const std::string& digest);

}  // namespace felloe::store
