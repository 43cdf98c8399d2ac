// A strict reader. pip reads an archive through its central directory and uv from its front, so
// whatever could make two readers see different files is refused: bytes before, between or after
// the records, members that overlap, and local headers that contradict the directory.
// Data descriptors, needless ZIP64 fields, comments and folder entries are harmless, and pass.
#pragma once

#include <vector>

#include "base/paged.hpp"
#include "zip/format.hpp"

namespace felloe::zip {

constexpr std::uint64_t most_members = 1'000'000;
constexpr std::uint64_t most_unpacked_bytes = 256'000'000'000;
// An archive that unpacks to more than bomb_size may expand at most bomb_ratio times.
constexpr std::uint64_t bomb_size = 16'000'000'000;
constexpr std::uint64_t bomb_ratio = 100;

struct Entry : Header {
  PagedView data;  // as it lies in the archive
  // Harmless, but an index may refuse them.
  bool has_descriptor = false;
  bool has_comment = false;
  bool name_was_cleaned = false;
};

// The files of an archive, sorted by their clean names. A name may come more than once.
std::vector<Entry> read_entries(PagedView archive);

}  // namespace felloe::zip
