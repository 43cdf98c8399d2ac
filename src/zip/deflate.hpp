// Parts of a DEFLATE stream that can be made apart and then joined: each starts and ends on a byte
// boundary, and only the last has a final block.
#pragma once

#include <cstdint>
#include <string>

#include "base/bytes.hpp"

namespace felloe::zip {

constexpr int default_level = 6;
// Fixed, so that the output does not depend on the number of threads.
constexpr std::uint64_t chunk_size = 1 << 20;

// Refers to nothing before it. `level` is 1 to 9.
Bytes deflate_chunk(ByteView plain, int level, bool last);

// Changes whenever deflate_chunk might give other bytes.
std::string compressor_version();

// Blocks of another stream are copied as whole bytes, between two joints that hold their odd bits.
// They keep their bit position within a byte, which stored blocks depend on.

// Empty blocks, then the bits of `stream` from `bit` up to the next byte boundary.
Bytes joint_before(ByteView stream, std::uint64_t bit);
// The bits of `stream` from the last byte boundary up to `bit`, then an empty stored block.
Bytes joint_after(ByteView stream, std::uint64_t bit);

}  // namespace felloe::zip
