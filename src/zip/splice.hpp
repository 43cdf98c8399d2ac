// Plans a member's data as parts, each of which can be made on any core.
//
// An edited member keeps most of its old DEFLATE stream. A block refers at most 32 KiB back, so it
// can be copied when no patch touches it or the 32 KiB before it. The other blocks, the final one
// and the appended tail are compressed anew. A stream with no block to copy costs what a new file
// costs.
#pragma once

#include <variant>
#include <vector>

#include "base/edit.hpp"
#include "base/paged.hpp"
#include "zip/inflate.hpp"

namespace felloe::zip {

// A range of the plain content, for deflate_chunk().
struct Chunk {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  bool last = false;
};

// Bytes to copy, a joint, or a range to compress.
using Part = std::variant<PagedView, Bytes, Chunk>;

std::vector<Part> plan_chunks(std::uint64_t size);
// `marks` are those of the deflated `original`.
std::vector<Part> plan_splice(const Entry& original, const Marks& marks, const Edit& edit);

}  // namespace felloe::zip
