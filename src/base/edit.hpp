// An edited file, described without copying it: the original bytes, a few patches and a tail.
#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.hpp"

namespace felloe {

struct Patch {
  std::uint64_t offset = 0;
  Bytes bytes;  // replaces as many bytes of the original
};

struct Edit {
  std::vector<Patch> patches;  // inside the original; in any order, but none may overlap
  Bytes tail;                  // follows the whole original

  bool empty() const { return patches.empty() && tail.empty(); }
};

// The edited file as consecutive pieces, which point into `original` and `edit`.
std::vector<ByteView> edited_pieces(ByteView original, const Edit& edit);

// The edited file in memory, for small files.
Bytes edited_copy(ByteView original, const Edit& edit);

}  // namespace felloe
