// A DEFLATE decoder that works in bounded memory and tells where each block starts.
//
// libdeflate does neither. zlib does both, at half this speed, and inflating is most of the work in
// repairing or scanning a large library. It takes exactly the streams that zlib takes.
#pragma once

#include "base/bytes.hpp"
#include "base/load_word.hpp"
#include "zip/huffman.hpp"

namespace felloe::zip {

constexpr std::size_t window_size = 32 << 10;

// Reads from the low end of each byte, and zeros past the end.
class BitReader {
 public:
  BitReader(ByteView stream, std::uint64_t bit) : stream_(stream), next_(bit / 8) { take(bit % 8); }

  // Makes at least 56 bits ready.
  void refill() {
    bits_ |= word_at(stream_, next_) << ready_;
    next_ += (63 - ready_) / 8;
    ready_ |= 56;
  }
  std::uint64_t peek() const { return bits_; }
  void drop(unsigned count) {
    bits_ >>= count;
    ready_ -= count;
  }
  unsigned take(unsigned count) {
    refill();
    const unsigned value = bits_ & ((1U << count) - 1);
    drop(count);
    return value;
  }
  std::uint64_t position() const { return 8 * next_ - ready_; }

  static std::uint64_t word_at(ByteView stream, std::uint64_t offset) {
    if (offset + 8 <= stream.size()) [[likely]]
      return load_word(stream.data() + offset);
    std::uint64_t word = 0;
    for (std::uint64_t i = stream.size(); i > offset; --i) word = word << 8 | stream.data()[i - 1];
    return word;
  }

 private:
  ByteView stream_;
  std::uint64_t next_;
  std::uint64_t bits_ = 0;
  unsigned ready_ = 0;
};

class Decoder {
 public:
  // How far step() may write past its `stop`.
  static constexpr std::size_t overshoot = 320;
  enum class Status { stopped, block_ended, stream_ended, damaged };

  // `bit` is the start of a block.
  explicit Decoder(ByteView stream, std::uint64_t bit = 0) : stream_(stream), in_(stream, bit) {}

  // Decodes until the block ends or `out` reaches `stop`. What was decoded before must lie between
  // `history` and `out`; the last window_size bytes of it are enough.
  Status step(const std::uint8_t* history, std::uint8_t*& out, const std::uint8_t* stop);
  std::uint64_t position() const { return in_.position(); }

 private:
  enum class Block { none, stored, coded };

  bool read_header();
  bool read_codes();
  Status copy_stored(std::uint8_t*& out, const std::uint8_t* stop);
  Status decode_symbols(const std::uint8_t* history, std::uint8_t*& cursor,
                        const std::uint8_t* stop);

  ByteView stream_;
  BitReader in_;
  Block block_ = Block::none;
  bool final_ = false;
  bool has_fixed_codes_ = false;
  std::size_t stored_left_ = 0;
  HuffmanTable literals_;
  HuffmanTable distances_;
};

}  // namespace felloe::zip
