// Decompression of what lies inside a member: debug sections and gzip files.
#pragma once

#include <functional>

#include "base/bytes.hpp"

namespace felloe {

enum class Codec { zlib, zstd };  // zlib reads gzip too

// Hands over what `input` unpacks to, in pieces. False if it is damaged or passes `limit`.
bool expand(Codec codec, ByteView input, std::uint64_t limit,
            const std::function<void(ByteView)>& consume);

}  // namespace felloe
