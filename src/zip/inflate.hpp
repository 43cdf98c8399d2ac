// Decompression. libdeflate needs the whole output in memory and tells nothing about blocks, so it
// gets the small members and our Decoder the rest.
#pragma once

#include <functional>
#include <vector>

#include "base/paged.hpp"
#include "zip/reader.hpp"

namespace felloe::zip {

// A position in a DEFLATE stream where a block starts.
struct Mark {
  std::uint64_t bit = 0;    // in the stream
  std::uint64_t plain = 0;  // in what it unpacks to
};
using Marks = std::vector<Mark>;

std::uint32_t update_crc(std::uint32_t crc, ByteView bytes);

using Consumer = std::function<void(ByteView)>;

// Hands the entry's content to `consume` and to `also`, and checks its size and CRC. Each gets the
// pieces in order; for a large entry, on a thread of its own. The first piece is the whole content
// or at least a megabyte.
// Returns the marks of a large deflated entry, which cost nothing more, and else none.
Marks unpack(
    const Entry& entry, const Consumer& consume, const Consumer& also = [](ByteView) {});

// Up to `count` first bytes, unchecked.
Bytes unpack_head(const Entry& entry, std::size_t count);

// The start of the stream, and block starts that are at least a few kilobytes apart.
Marks find_marks(ByteView stream);

}  // namespace felloe::zip
