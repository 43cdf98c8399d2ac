#include "zip/decoder.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace felloe::zip {
namespace {

constexpr std::uint64_t low_bits(std::uint64_t bits, unsigned count) {
  return bits & ((std::uint64_t{1} << count) - 1);
}

constexpr std::uint32_t first_entry(const std::uint32_t* table, Alphabet alphabet,
                                    std::uint64_t bits) {
  return table[low_bits(bits, HuffmanTable::first_level(alphabet))];
}

inline std::uint32_t follow_link(const std::uint32_t* table, std::uint32_t entry, BitReader& in) {
  if ((entry & HuffmanTable::link) == 0) return entry;
  in.drop(entry & 63);
  return table[(entry >> 16) + low_bits(in.peek(), entry >> 8 & 15)];
}

// A length or distance: the entry's base, plus the extra bits that follow its code.
inline std::size_t take_number(std::uint32_t entry, BitReader& in) {
  const std::size_t number = (entry >> 16) + (low_bits(in.peek(), entry & 63) >> (entry >> 8 & 63));
  in.drop(entry & 63);
  return number;
}

// Writes up to 31 bytes too many.
inline void repeat(std::uint8_t* out, std::size_t distance, std::size_t length) {
  const std::uint8_t* end = out + length;
  const std::uint8_t* from = out - distance;
  if (distance >= 16) [[likely]] {
    do {
      std::memcpy(out, from, 16);
      std::memcpy(out + 16, from + 16, 16);
      out += 32;
      from += 32;
    } while (out < end);
  } else if (distance == 1) {
    const std::uint8_t byte = *from;
    for (; out < end; out += 32) std::memset(out, byte, 32);
  } else {
    // Each move gets `distance` more bytes right.
    for (; out < end; out += distance, from += distance) std::memmove(out, from, 16);
  }
}

}  // namespace

Decoder::Status Decoder::step(const std::uint8_t* history, std::uint8_t*& out,
                              const std::uint8_t* stop) {
  if (block_ == Block::none && !read_header()) return Status::damaged;
  const Status status =
      block_ == Block::stored ? copy_stored(out, stop) : decode_symbols(history, out, stop);
  if (position() > 8 * stream_.size()) return Status::damaged;
  if (status != Status::block_ended) return status;
  block_ = Block::none;
  return final_ ? Status::stream_ended : status;
}

bool Decoder::read_header() {
  final_ = in_.take(1) != 0;
  const unsigned type = in_.take(2);
  block_ = type == 0 ? Block::stored : Block::coded;
  if (type == 0) {
    in_.take((8 - position() % 8) % 8);
    stored_left_ = in_.take(16);
    return (stored_left_ ^ in_.take(16)) == 0xffff &&
           stream_.contains(position() / 8, stored_left_);
  }
  const bool had_fixed_codes = std::exchange(has_fixed_codes_, type == 1);
  if (type != 1) return type == 2 && read_codes();
  if (had_fixed_codes) return true;
  std::array<std::uint8_t, 288> lengths;
  lengths.fill(5);
  distances_.build(Alphabet::distances, std::span(lengths).first(32));
  lengths.fill(8);
  std::fill(&lengths[144], &lengths[256], 9);
  std::fill(&lengths[256], &lengths[280], 7);
  return literals_.build(Alphabet::literals_and_lengths, lengths);
}

bool Decoder::read_codes() {
  constexpr std::array<std::uint8_t, 19> order{16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                               11, 4,  12, 3, 13, 2, 14, 1, 15};
  const unsigned literal_count = 257 + in_.take(5);
  const unsigned count = literal_count + 1 + in_.take(5);
  std::array<std::uint8_t, order.size()> length_lengths{};
  for (const std::uint8_t symbol : std::span(order).first(4 + in_.take(4)))
    length_lengths[symbol] = in_.take(3);
  HuffmanTable& table = distances_;  // which is free until the end
  if (literal_count > 286 || count - literal_count > 30 ||
      !table.build(Alphabet::code_lengths, length_lengths)) {
    return false;
  }

  std::array<std::uint8_t, 286 + 30> lengths;
  for (unsigned done = 0; done < count;) {
    in_.refill();
    const std::uint32_t entry = first_entry(table.entries(), Alphabet::code_lengths, in_.peek());
    in_.drop(entry & 63);
    const unsigned symbol = entry >> 16;
    if (symbol < 16) {
      lengths[done++] = symbol;
      continue;
    }
    unsigned run = 0;
    if (symbol == 16) {
      run = 3 + in_.take(2);
    } else if (symbol == 17) {
      run = 3 + in_.take(3);
    } else {
      run = 11 + in_.take(7);
    }
    if (run > count - done || (symbol == 16 && done == 0)) return false;
    std::memset(&lengths[done], symbol == 16 ? lengths[done - 1] : 0, run);
    done += run;
  }
  const std::span all = std::span(lengths).first(count);
  return lengths[256] != 0 &&
         literals_.build(Alphabet::literals_and_lengths, all.first(literal_count)) &&
         distances_.build(Alphabet::distances, all.subspan(literal_count));
}

Decoder::Status Decoder::copy_stored(std::uint8_t*& out, const std::uint8_t* stop) {
  const std::size_t count = std::min<std::size_t>(stored_left_, out < stop ? stop - out : 0);
  out = std::ranges::copy(stream_.sub(position() / 8, count), out).out;
  in_ = BitReader(stream_, position() + 8 * count);
  stored_left_ -= count;
  return stored_left_ == 0 ? Status::block_ended : Status::stopped;
}

// Each round starts with 56 bits ready, which hold three short literals or any one match, and with
// its first entry already looked up. The state is in locals, as a write of a byte may alias
// members.
Decoder::Status Decoder::decode_symbols(const std::uint8_t* history, std::uint8_t*& cursor,
                                        const std::uint8_t* stop) {
  constexpr std::uint32_t unusual =
      HuffmanTable::link | HuffmanTable::end_of_block | HuffmanTable::invalid;
  const std::uint32_t* literals = literals_.entries();
  const std::uint32_t* distances = distances_.entries();
  BitReader in = in_;
  std::uint8_t* out = cursor;
  std::uint32_t entry = 0;
  const auto look = [&] {
    entry = first_entry(literals, Alphabet::literals_and_lengths, in.peek());
  };
  const auto take_literal = [&] {
    if ((entry & HuffmanTable::literal) == 0) return false;
    in.drop(entry & 63);
    *out++ = entry >> 16;
    look();
    return true;
  };

  Status status = Status::stopped;
  in.refill();
  look();
  while (out < stop) {
    if (take_literal()) {
      const bool two = take_literal();
      const bool three = two && take_literal();
      in.refill();
      if (three) continue;
    }
    if ((entry & unusual) != 0) [[unlikely]] {
      entry = follow_link(literals, entry, in);
      if (take_literal()) {
        in.refill();
        continue;
      }
      if ((entry & unusual) != 0) {
        in.drop(entry & 63);
        status = (entry & HuffmanTable::invalid) != 0 ? Status::damaged : Status::block_ended;
        break;
      }
    }
    const std::size_t length = take_number(entry, in);
    entry = first_entry(distances, Alphabet::distances, in.peek());
    if ((entry & unusual) != 0) [[unlikely]] {
      entry = follow_link(distances, entry, in);
      if ((entry & unusual) != 0) return Status::damaged;
    }
    const std::size_t distance = take_number(entry, in);
    if (distance > static_cast<std::size_t>(out - history)) return Status::damaged;
    in.refill();
    look();
    repeat(out, distance, length);
    out += length;
  }
  in_ = in;
  cursor = out;
  return status;
}

}  // namespace felloe::zip
