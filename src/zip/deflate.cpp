#include "zip/deflate.hpp"

#include <libdeflate.h>

#include <memory>

#include "base/error.hpp"
#include "zip/bit_writer.hpp"
#include "zip/final_block.hpp"
#include "zip/incompressible.hpp"

namespace felloe::zip {
namespace {

// Ten bits.
void put_empty_fixed_block(BitWriter& out) {
  out.put(0b010, 3);
  out.put(0, 7);  // the end of the block
}

// 95 bits: no shorter kind of block has an odd length. All three of its codes are complete, with
// two symbols of one bit each, since some decoders take no other.
void put_empty_dynamic_block(BitWriter& out) {
  out.put(0b100, 3);
  out.put(0, 5);   // 257 literal and length codes
  out.put(1, 5);   // 2 distance codes
  out.put(15, 4);  // 19 code length codes, where the third is "zeros" and the 18th is "1"
  for (unsigned i = 0; i < 19; ++i) out.put(i == 2 || i == 17 ? 1 : 0, 3);
  out.put(0, 1);  // literal 0 has length 1
  for (const unsigned zeros : {138, 117}) {
    out.put(1, 1);
    out.put(zeros - 11, 7);
  }
  out.put(0, 3);  // the end of the block and both distances have length 1
  out.put(1, 1);  // the end of the block
}

libdeflate_compressor* compressor_for(int level) {
  using Compressor = std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)>;
  thread_local Compressor compressor(nullptr, libdeflate_free_compressor);
  thread_local int its_level = 0;
  if (!compressor || its_level != level) compressor.reset(libdeflate_alloc_compressor(level));
  if (!compressor) throw std::bad_alloc();
  its_level = level;
  return compressor.get();
}

void compress(Bytes& out, ByteView plain, int level, bool last) {
  if (plain.empty() && !last) return;
  libdeflate_compressor* compressor = compressor_for(level);
  const std::size_t bound = libdeflate_deflate_compress_bound(compressor, plain.size());
  const auto room = std::make_unique_for_overwrite<std::uint8_t[]>(bound);
  const ByteView stream(room.get(), libdeflate_deflate_compress(compressor, plain.data(),
                                                                plain.size(), room.get(), bound));
  if (stream.empty()) fail("compression failed");
  if (last) return append(out, stream);

  // libdeflate always finishes its stream, so the mark of the final block is taken off again.
  const FinalBlock block = find_final_block(stream, plain);
  room[block.first_bit / 8] &= ~(1U << block.first_bit % 8);
  append(out, stream.sub(0, block.end_bit / 8));
  append(out, joint_after(stream, block.end_bit));
}

}  // namespace

Bytes deflate_chunk(ByteView plain, int level, bool last) {
  Bytes out;
  out.reserve(plain.size() + 1024);
  IncompressibleEncoder encoder(plain);
  std::size_t done = 0;
  for (std::size_t at = 0;
       level <= default_level && plain.contains(at, IncompressibleEncoder::cell_size);
       at += IncompressibleEncoder::cell_size) {
    const auto cell = encoder.encode(at);
    if (!cell) continue;
    compress(out, plain.sub(done, at - done), level, false);
    append(out, *cell);
    done = at + IncompressibleEncoder::cell_size;
  }
  compress(out, plain.from(done), level, last);
  return out;
}

std::string compressor_version() {
  return fmt::format("2, with libdeflate {} in chunks of {}", LIBDEFLATE_VERSION_STRING,
                     chunk_size);
}

Bytes joint_before(ByteView stream, std::uint64_t bit) {
  const unsigned place = bit % 8;
  if (place == 0) return {};
  BitWriter out;
  if (place % 2 != 0) put_empty_dynamic_block(out);
  while (out.used != place) put_empty_fixed_block(out);
  out.put(stream.read<std::uint8_t>(bit / 8) >> place, 8 - place);
  return out.bytes;
}

Bytes joint_after(ByteView stream, std::uint64_t bit) {
  const unsigned place = bit % 8;
  if (place == 0) return {};
  BitWriter out;
  out.put(stream.read<std::uint8_t>(bit / 8), place);
  out.put_stored_block({});
  return out.bytes;
}

}  // namespace felloe::zip
