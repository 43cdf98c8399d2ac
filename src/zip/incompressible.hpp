// A short cut for data that is compressed already, as most GPU code is.
//
// A compressor spends nearly its usual time on such data, to gain about 1% from a few long repeats.
// This finds those repeats in one pass, and stores all that lies between them.
#pragma once

#include <optional>
#include <vector>

#include "base/bytes.hpp"

namespace felloe::zip {

class IncompressibleEncoder {
 public:
  static constexpr std::size_t cell_size = 32 << 10;

  explicit IncompressibleEncoder(ByteView chunk) : chunk_(chunk) {}

  // The cell_size bytes from `start`, as blocks that are not final and fill whole bytes. They may
  // refer back within the chunk. Nothing where a compressor could do noticeably better.
  std::optional<Bytes> encode(std::size_t start);

 private:
  struct Repeat {
    std::size_t at = 0;
    std::size_t length = 0;
    std::size_t distance = 0;
  };
  // The next repeat of four bytes or more. Its `at` is `end` if there is none.
  Repeat next_repeat(std::size_t from, std::size_t end);

  ByteView chunk_;
  std::vector<std::uint16_t> last_seen_;  // by a hash of four bytes, the low bits of their offset
};

}  // namespace felloe::zip
