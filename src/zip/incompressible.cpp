#include "zip/incompressible.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "zip/bit_writer.hpp"
#include "zip/decoder.hpp"

namespace felloe::zip {
namespace {

constexpr unsigned hash_bits = 15;
constexpr std::size_t longest_repeat = 258;
// What one repeat costs in bytes: here, with the block headers around it, and in a real compressor.
constexpr std::size_t own_cost = 10;
constexpr std::size_t usual_cost = 3;
// In thousandths of the result. Huffman codes have whole lengths and a header, so they gain nothing
// from slightly uneven byte frequencies.
constexpr std::size_t most_missed = 8;
constexpr std::size_t unreaped_skew = 4;

class Histogram {
 public:
  void add(ByteView bytes, std::size_t stride = 1) {
    for (std::size_t i = 0; i < bytes.size(); i += stride) ++counts_[bytes.data()[i]];
    total_ += (bytes.size() + stride - 1) / stride;
  }
  // What an ideal code would save, in thousandths: chi-squared per byte, over 16 ln 2.
  std::size_t skew() const {
    std::uint64_t squares = 0;
    for (const std::uint64_t count : counts_) squares += count * count;
    return total_ == 0 ? 0 : (256 * squares - total_ * total_) * 90 / (total_ * total_);
  }

 private:
  std::array<std::uint32_t, 256> counts_{};
  std::uint64_t total_ = 0;
};

// A block of fixed codes that holds one repeat, of 11 to 258 bytes.
void put_repeat(BitWriter& out, unsigned length, unsigned distance) {
  out.put(0b010, 3);
  const unsigned length_extra = length == longest_repeat ? 0 : std::bit_width(length - 3) - 3;
  const unsigned symbol =
      length == longest_repeat ? 285 : 257 + 4 * length_extra + ((length - 3) >> length_extra);
  if (symbol < 280) {
    out.put_code(symbol - 256, 7);
  } else {
    out.put_code(symbol - 280 + 0b11000000, 8);
  }
  out.put(length - 3, length_extra);
  const unsigned distance_extra = distance <= 4 ? 0 : std::bit_width(distance - 1) - 2;
  out.put_code(2 * distance_extra + ((distance - 1) >> distance_extra), 5);
  out.put(distance - 1, distance_extra);
  out.put(0, 7);  // the end of the block
}

}  // namespace

IncompressibleEncoder::Repeat IncompressibleEncoder::next_repeat(std::size_t from,
                                                                 std::size_t end) {
  const std::uint8_t* data = chunk_.data();
  std::uint16_t* last_seen = last_seen_.data();
  const auto four_at = [&](std::size_t at) {
    return static_cast<std::uint32_t>(load_word(data + at));
  };
  for (std::size_t at = std::max<std::size_t>(from, 1); at + 8 <= end; ++at) {
    const std::uint32_t four = four_at(at);
    std::uint16_t& slot = last_seen[four * 0x9e3779b1U >> (32 - hash_bits)];
    // A stale slot gives some other offset in the window, which the comparison rejects.
    const std::size_t distance = std::min((at - slot - 1) % window_size + 1, at);
    slot = at;
    if (four_at(at - distance) != four) [[likely]]
      continue;
    while (at > std::max(from, distance) && data[at - 1] == data[at - 1 - distance]) --at;
    const std::uint8_t* stop = data + std::min(end, at + longest_repeat);
    const std::size_t length =
        std::mismatch(data + at, stop, data + at - distance).first - (data + at);
    return {at, length, distance};
  }
  return {end};
}

std::optional<Bytes> IncompressibleEncoder::encode(std::size_t start) {
  // A sample this small shows a skew of about 40 by chance.
  Histogram sample;
  sample.add(chunk_.sub(start, cell_size), 61);
  if (sample.skew() > 90) return std::nullopt;

  last_seen_.resize(1 << hash_bits);
  const std::size_t end = start + cell_size;
  BitWriter out;
  out.bytes.reserve(cell_size + 8);
  Histogram stored;
  std::size_t missed = 0;  // bytes that a compressor would save
  std::size_t done = start;
  const auto store_up_to = [&](std::size_t at) {
    stored.add(chunk_.sub(done, at - done));
    out.put_stored_block(chunk_.sub(done, at - done));
  };
  for (Repeat repeat = next_repeat(start, end); repeat.at < end;
       repeat = next_repeat(repeat.at + repeat.length, end)) {
    // A compressor also finds repeats of three bytes, which come with the other short ones.
    missed += repeat.length <= own_cost ? repeat.length - 2 : own_cost - usual_cost;
    if (1000 * missed > most_missed * cell_size) return std::nullopt;
    if (repeat.length <= own_cost) continue;
    if (repeat.at > done) store_up_to(repeat.at);
    put_repeat(out, repeat.length, repeat.distance);
    done = repeat.at + repeat.length;
  }
  store_up_to(end);
  const std::size_t reapable = std::max(stored.skew(), unreaped_skew) - unreaped_skew;
  if (1000 * missed / out.bytes.size() + reapable >= most_missed) return std::nullopt;
  return std::move(out.bytes);
}

}  // namespace felloe::zip
