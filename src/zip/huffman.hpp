// Look-up tables for DEFLATE's Huffman codes.
//
// The next bits of the stream index the first level. A longer code finds a link there, and its
// remaining bits index a second level. An entry holds all that decoding needs:
//
//   bits 16-31  a literal, the base of a length or distance, or where a second level starts
//   bits 12-15  its kind; none for a length or distance
//   bits  8-11  the length of the code, or the width of the second level
//   bits  0-7   the length of the code and its extra bits together
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace felloe::zip {

enum class Alphabet { code_lengths, literals_and_lengths, distances };

class HuffmanTable {
 public:
  static constexpr std::uint32_t literal = 0x8000, link = 0x4000, end_of_block = 0x2000,
                                 invalid = 0x1000;
  static constexpr unsigned first_level(Alphabet alphabet) {
    if (alphabet == Alphabet::literals_and_lengths) return 11;
    return alphabet == Alphabet::distances ? 8 : 7;
  }

  // From each symbol's code length. False for the sets of lengths that zlib refuses.
  bool build(Alphabet alphabet, std::span<const std::uint8_t> lengths);
  const std::uint32_t* entries() const { return entries_.data(); }

 private:
  // A second level of 2^n entries serves more than n of the 288 symbols, and n is at most 4; of the
  // 32 distances, at most 7.
  std::array<std::uint32_t, 2048 + (288 / 5 + 1) * 16> entries_;
};

}  // namespace felloe::zip
