// Finds the final block of a stream that was just compressed, so that more can follow it.
#pragma once

#include "base/bytes.hpp"

namespace felloe::zip {

struct FinalBlock {
  std::uint64_t first_bit = 0;
  std::uint64_t end_bit = 0;

  bool operator==(const FinalBlock&) const = default;
};

// Decodes the whole stream, which holds `plain_size` bytes.
FinalBlock walk_to_final_block(ByteView stream, std::size_t plain_size);
// The same in a fraction of the time. It looks from the end for a header from which the rest of the
// stream decodes to the end of `plain`, and walks only where there is none.
FinalBlock find_final_block(ByteView stream, ByteView plain);

}  // namespace felloe::zip
