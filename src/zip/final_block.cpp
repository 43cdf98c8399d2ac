#include "zip/final_block.hpp"

#include <algorithm>
#include <bit>
#include <memory>
#include <optional>

#include "base/error.hpp"
#include "zip/decoder.hpp"

namespace felloe::zip {
namespace {

// Searching costs four times what decoding does, for each byte of the stream.
constexpr std::size_t searched_part = 4;
// Fewer bytes than this could agree by chance.
constexpr std::size_t shortest_proof = 256;

// By the lengths of four codes, the part of 128 that they take up.
constexpr auto code_space = [] {
  std::array<std::uint16_t, 1 << 12> table{};
  for (unsigned i = 1; i < table.size(); ++i) table[i] = table[i >> 3] + (128 >> (i & 7) & 127);
  return table;
}();

std::uint64_t bits_at(ByteView stream, std::uint64_t bit) {
  return BitReader::word_at(stream, bit / 8) >> bit % 8;
}

// In the header of a dynamic block, the lengths of the first code fill its space exactly.
bool may_start_block(ByteView stream, std::uint64_t bit) {
  const unsigned count = 4 + (bits_at(stream, bit) >> 13 & 15);
  const std::uint64_t lengths = bits_at(stream, bit + 17) & ((std::uint64_t{1} << 3 * count) - 1);
  const auto space = [&](unsigned i) { return code_space[lengths >> 12 * i & 0xfff]; };
  return space(0) + space(1) + space(2) + space(3) + space(4) == 128;
}

bool may_end_in_stored_block(ByteView stream) {
  for (std::uint32_t size = 1; size <= 0xffff && size + 4 < stream.size(); ++size) {
    const std::uint32_t header = BitReader::word_at(stream, stream.size() - size - 4);
    if (header == (~size << 16 | size)) return true;
  }
  return false;
}

// `room` holds a window, then as much as `plain` and what the decoder may add.
std::optional<FinalBlock> try_block(ByteView stream, std::uint64_t bit, ByteView plain,
                                    std::uint8_t* room) {
  std::uint8_t* const start = room + window_size;
  std::uint8_t* out = start;
  // The first pass tells the block's size, and so which bytes come before it.
  Decoder first(stream, bit);
  if (first.step(room, out, start + plain.size() + 1) != Decoder::Status::stream_ended)
    return std::nullopt;
  const std::size_t size = out - start;
  if ((first.position() + 7) / 8 != stream.size() || size < shortest_proof || size > plain.size()) {
    return std::nullopt;
  }
  const std::size_t offset = plain.size() - size;
  const std::size_t history = std::min(offset, window_size);
  std::ranges::copy(plain.sub(offset - history, history), start - history);
  out = start;
  const auto status = Decoder(stream, bit).step(start - history, out, start + size + 1);
  if (status != Decoder::Status::stream_ended ||
      !std::ranges::equal(ByteView(start, size), plain.from(offset))) {
    return std::nullopt;
  }
  return FinalBlock{bit, first.position()};
}

}  // namespace

FinalBlock walk_to_final_block(ByteView stream, std::size_t plain_size) {
  const auto room =
      std::make_unique_for_overwrite<std::uint8_t[]>(plain_size + 1 + Decoder::overshoot);
  Decoder decoder(stream);
  for (std::uint8_t* out = room.get();;) {
    const std::uint64_t first_bit = decoder.position();
    const auto status = decoder.step(room.get(), out, room.get() + plain_size + 1);
    if (status == Decoder::Status::stream_ended) return {first_bit, decoder.position()};
    if (status != Decoder::Status::block_ended) fail("compression gave a damaged stream");
  }
}

FinalBlock find_final_block(ByteView stream, ByteView plain) {
  if (may_end_in_stored_block(stream)) return walk_to_final_block(stream, plain.size());
  const auto room = std::make_unique_for_overwrite<std::uint8_t[]>(window_size + plain.size() + 1 +
                                                                   Decoder::overshoot);
  std::fill_n(room.get(), window_size, 0);
  constexpr std::size_t step = 6;
  for (std::size_t back = step; back <= stream.size() / searched_part; back += step) {
    const std::size_t offset = stream.size() - back;
    const std::uint64_t word = BitReader::word_at(stream, offset);
    // A final dynamic block starts with the bits 1, 0, 1.
    std::uint64_t starts = word & ~word >> 1 & word >> 2 & ((std::uint64_t{1} << 8 * step) - 1);
    for (; starts != 0; starts &= starts - 1) {
      const std::uint64_t bit = 8 * offset + std::countr_zero(starts);
      if (!may_start_block(stream, bit)) continue;
      if (const auto block = try_block(stream, bit, plain, room.get())) return *block;
    }
  }
  return walk_to_final_block(stream, plain.size());
}

}  // namespace felloe::zip
