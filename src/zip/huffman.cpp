#include "zip/huffman.hpp"

#include <algorithm>

namespace felloe::zip {
namespace {

constexpr unsigned longest_code = 15;
constexpr unsigned most_symbols = 288;

// An entry without the code's length. The formulas give the tables in section 3.2.5 of RFC 1951.
constexpr std::uint32_t meaning(Alphabet alphabet, unsigned symbol) {
  if (alphabet == Alphabet::distances) {
    if (symbol >= 30) return HuffmanTable::invalid;
    if (symbol < 2) return (symbol + 1) << 16;
    const unsigned extra = symbol / 2 - 1;
    return (1 + ((2 + symbol % 2) << extra)) << 16 | extra;
  }
  if (symbol < 256) return symbol << 16 | HuffmanTable::literal;
  if (symbol == 256) return HuffmanTable::end_of_block;
  if (symbol > 285) return HuffmanTable::invalid;
  if (symbol == 285) return 258 << 16;
  const unsigned rank = symbol - 257;
  if (rank < 4) return (rank + 3) << 16;
  const unsigned extra = rank / 4 - 1;
  return (3 + ((4 + rank % 4) << extra)) << 16 | extra;
}

// Codes lie in the stream with their first bit lowest.
unsigned reversed(unsigned code, unsigned length) {
  code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
  code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
  code = (code & 0x0f0f) << 4 | (code >> 4 & 0x0f0f);
  return ((code & 0xff) << 8 | code >> 8) >> (16 - length);
}

struct Code {
  std::uint16_t symbol;
  std::uint16_t length;
  std::uint16_t bits;
};

}  // namespace

bool HuffmanTable::build(Alphabet alphabet, std::span<const std::uint8_t> lengths) {
  std::array<unsigned, longest_code + 1> counts{};
  for (const std::uint8_t length : lengths) ++counts[length];
  std::array<unsigned, longest_code + 1> places{};
  unsigned used = 0;
  unsigned space = 0;
  for (unsigned length = 1; length <= longest_code; ++length) {
    places[length] = used;
    used += counts[length];
    space += counts[length] << (longest_code - length);
  }
  // Codes must fill their space exactly, except that a block may have no code or one of one bit.
  const bool sparse = used == counts[1] && used < 2 && alphabet != Alphabet::code_lengths;
  if (space != 1U << longest_code && !sparse) return false;

  std::array<Code, most_symbols> codes;  // by length, then by symbol
  for (std::size_t symbol = 0; symbol < lengths.size(); ++symbol) {
    if (lengths[symbol] != 0)
      codes[places[lengths[symbol]]++] = {static_cast<std::uint16_t>(symbol), lengths[symbol], 0};
  }
  for (unsigned i = 0, next = 0; i < used; ++i) {
    codes[i].bits = reversed(next >> (longest_code - codes[i].length), codes[i].length);
    next += 1U << (longest_code - codes[i].length);
  }
  const auto entry = [&](const Code& code, unsigned length) {
    return meaning(alphabet, code.symbol) + length + (length << 8);
  };

  // The table doubles with each length, which repeats the entries of all shorter codes.
  const unsigned width = first_level(alphabet);
  unsigned i = 0;
  entries_[0] = invalid;
  for (unsigned length = 1; length <= width; ++length) {
    std::copy_n(entries_.begin(), 1U << (length - 1), entries_.begin() + (1U << (length - 1)));
    for (; i < used && codes[i].length == length; ++i)
      entries_[codes[i].bits] = entry(codes[i], length);
  }
  const auto prefix = [&](unsigned index) { return codes[index].bits & ((1U << width) - 1); };
  for (unsigned start = 1U << width; i < used;) {
    unsigned end = i + 1;
    while (end < used && prefix(end) == prefix(i)) ++end;
    const unsigned second_width = codes[end - 1].length - width;
    entries_[prefix(i)] = start << 16 | link | second_width << 8 | width;
    for (; i < end; ++i) {
      const unsigned rest = codes[i].length - width;
      for (unsigned at = codes[i].bits >> width; at < 1U << second_width; at += 1U << rest) {
        entries_[start + at] = entry(codes[i], rest);
      }
    }
    start += 1U << second_width;
  }
  return true;
}

}  // namespace felloe::zip
