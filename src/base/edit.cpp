#include "base/edit.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace felloe {

std::vector<ByteView> edited_pieces(ByteView original, const Edit& edit) {
  std::vector<const Patch*> patches;
  for (const Patch& patch : edit.patches) {
    if (!patch.bytes.empty()) patches.push_back(&patch);
  }
  std::ranges::sort(patches, {}, &Patch::offset);

  std::vector<ByteView> pieces;
  std::uint64_t done = 0;
  for (const Patch* patch : patches) {
    if (patch->offset < done || !original.contains(patch->offset, patch->bytes.size())) {
      fail("the patch at offset {} overlaps another or leaves the file", patch->offset);
    }
    if (patch->offset > done) pieces.push_back(original.sub(done, patch->offset - done));
    pieces.emplace_back(patch->bytes);
    done = patch->offset + patch->bytes.size();
  }
  if (done < original.size()) pieces.push_back(original.from(done));
  if (!edit.tail.empty()) pieces.emplace_back(edit.tail);
  return pieces;
}

Bytes edited_copy(ByteView original, const Edit& edit) {
  Bytes out;
  out.reserve(original.size() + edit.tail.size());
  for (const ByteView piece : edited_pieces(original, edit)) append(out, piece);
  return out;
}

}  // namespace felloe
