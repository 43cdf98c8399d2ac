// Appends to a DEFLATE stream, which packs bits from the low end of each byte.
#pragma once

#include "base/bytes.hpp"

namespace felloe::zip {

struct BitWriter {
  Bytes bytes;
  unsigned used = 0;  // bits of the last byte; 0 on a boundary

  void put(unsigned value, unsigned count) {
    for (unsigned i = 0; i < count; ++i) {
      if (used == 0) bytes.push_back(0);
      bytes.back() |= (value >> i & 1) << used;
      used = (used + 1) % 8;
    }
  }
  // A Huffman code goes highest bit first.
  void put_code(unsigned code, unsigned length) {
    while (length > 0) put(code >> --length, 1);
  }
  // A block that is not final, of fewer than 65,536 bytes. It ends on a byte boundary.
  void put_stored_block(ByteView content) {
    put(0, 3);
    used = 0;
    append(bytes, static_cast<std::uint16_t>(content.size()));
    append(bytes, static_cast<std::uint16_t>(~content.size()));
    append(bytes, content);
  }
};

}  // namespace felloe::zip
