// The beginning of a compressed stream. What names GPU code lies near the front of an image, so no
// image is ever expanded whole, whatever size or window its header claims.
#pragma once

#include <cstddef>

#include "base/bytes.hpp"

namespace felloe::gpu {

enum class Codec { none, lz4, zlib, zstd };

// The first `limit` bytes, or all where there are fewer. lz4 is one block with no frame.
Bytes decompress_head(Codec codec, ByteView stream, std::size_t limit);

// The length of the zlib or zstd stream that `bytes` begins with.
std::size_t stream_length(Codec codec, ByteView bytes);

}  // namespace felloe::gpu
