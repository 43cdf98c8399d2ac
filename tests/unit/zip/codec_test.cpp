// Seeded properties of inflating, deflating and splicing, with zlib as the judge.
#define ZLIB_CONST
#include <gtest/gtest.h>
#include <zlib.h>

#include <algorithm>
#include <random>

#include "base/error.hpp"
#include "seeds.hpp"
#include "zip/decoder.hpp"
#include "zip/deflate.hpp"
#include "zip/final_block.hpp"
#include "zip/incompressible.hpp"
#include "zip/uncompressed.hpp"

namespace felloe::zip {
namespace {

class Chance {
 public:
  explicit Chance(unsigned seed) : engine_(seed) {}

  std::size_t below(std::size_t limit) { return engine_() % limit; }
  // Small and large values are equally likely.
  std::size_t size_below(std::size_t limit) { return below(limit) >> below(2) * below(22); }

  // Runs of noise, skewed noise, one byte, and echoes from up to just past the window.
  Bytes content(std::size_t size) {
    Bytes out(size);
    std::uint8_t* data = out.data();
    for (std::size_t done = 0; done < size;) {
      const std::size_t end = std::min(size, done + 1 + size_below(200'000));
      const std::size_t kind = below(4);
      const std::size_t back = 1 + size_below(33'000);
      for (std::uint64_t state = engine_(); done < end; ++done) {
        state = state * 6364136223846793005 + 1442695040888963407;
        data[done] = kind == 0      ? state >> 56
                     : kind == 1    ? __builtin_clzll(state | 1)
                     : done >= back ? data[done - (kind == 2 ? back : 1)]
                                    : 0;
      }
    }
    return out;
  }

  // Noise, with a repeat of up to `longest` bytes after every `spacing` or so.
  Bytes dense(std::size_t size, std::size_t spacing, std::size_t longest) {
    Bytes out(size);
    for (std::uint8_t& byte : out) byte = engine_();
    for (std::size_t at = 1; at < size; at += below(2 * spacing)) {
      const std::size_t back = 1 + size_below(std::min<std::size_t>(at, 33'000));
      for (const std::size_t end = std::min(size, at + 1 + below(longest)); at < end; ++at)
        out[at] = out[at - back];
    }
    return out;
  }

  Edit edit(std::size_t size) {
    Edit made{{}, content(size_below(50'000))};
    for (std::size_t at = size_below(size + 1); at < size; at += size_below(size)) {
      made.patches.push_back({at, content(std::min(size - at, 1 + size_below(5000)))});
      at += made.patches.back().bytes.size();
    }
    return made;
  }

 private:
  std::mt19937_64 engine_;
};

struct Style {
  int level = 6;
  int memory = 8;
  int strategy = Z_DEFAULT_STRATEGY;
  int flush = Z_NO_FLUSH;
};

Style random_style(Chance& chance) {
  const std::array flushes{Z_NO_FLUSH, Z_NO_FLUSH, Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_BLOCK};
  return {static_cast<int>(chance.below(7)), static_cast<int>(1 + chance.below(9)),
          static_cast<int>(chance.below(2) * chance.below(Z_FIXED + 1)),
          flushes[chance.below(flushes.size())]};
}

Bytes zlib_deflate(ByteView plain, Style style = {}) {
  z_stream z{};
  deflateInit2(&z, style.level, Z_DEFLATED, -MAX_WBITS, style.memory, style.strategy);
  Bytes out(2 * plain.size() + 1000);
  z.next_in = plain.data();
  z.next_out = out.data();
  z.avail_out = out.size();
  for (int status = Z_OK; status != Z_STREAM_END;) {
    z.avail_in = std::min<std::size_t>(plain.size() - z.total_in, 70'001);
    status = deflate(&z, z.total_in + z.avail_in == plain.size() ? Z_FINISH : style.flush);
  }
  out.resize(z.total_out);
  deflateEnd(&z);
  return out;
}

// Nothing unless the stream is sound, ends with its last byte, and holds at most `limit` bytes.
std::optional<Bytes> zlib_inflate(ByteView stream, std::size_t limit) {
  z_stream z{};
  inflateInit2(&z, -MAX_WBITS);
  Bytes out(limit + 1);
  z.next_in = stream.data();
  z.avail_in = stream.size();
  z.next_out = out.data();
  z.avail_out = out.size();
  const bool sound = inflate(&z, Z_FINISH) == Z_STREAM_END && z.avail_in == 0 && z.avail_out > 0;
  out.resize(z.total_out);
  inflateEnd(&z);
  return sound ? std::optional(out) : std::nullopt;
}

Entry entry_of(ByteView stream, ByteView plain) {
  return {{.method = Method::deflated,
           .crc = static_cast<std::uint32_t>(crc32(0, plain.data(), plain.size())),
           .size = plain.size(),
           .compressed_size = stream.size()},
          {stream}};
}

Bytes unpacked(const Entry& entry) {
  Bytes out;
  unpack(entry, [&](ByteView piece) { append(out, piece); });
  return out;
}

struct Joined {
  Bytes stream;
  std::uint64_t recompressed = 0;
};

Joined join_parts(const std::vector<Part>& parts, const Uncompressed& plain,
                  int level = default_level) {
  Joined out;
  for (const Part& part : parts) {
    if (const auto* copied = std::get_if<PagedView>(&part)) append(out.stream, copied->bytes);
    if (const auto* joint = std::get_if<Bytes>(&part)) append(out.stream, *joint);
    if (const auto* chunk = std::get_if<Chunk>(&part)) {
      append(out.stream, plain.deflate(*chunk, level));
      out.recompressed += chunk->size;
    }
  }
  return out;
}

// Checks the result with both decoders.
Joined splice(ByteView stream, const Bytes& original, const Edit& edit) {
  const auto parts = plan_splice(entry_of(stream, original), find_marks(stream), edit);
  Joined joined = join_parts(parts, Uncompressed({original}, edit));
  const Bytes expected = edited_copy(original, edit);
  EXPECT_TRUE(zlib_inflate(joined.stream, expected.size()) == expected);
  EXPECT_TRUE(unpacked(entry_of(joined.stream, expected)) == expected);
  return joined;
}

TEST(Inflate, ReadsWhateverZlibWrites) {
  for (unsigned seed = 0; seed < seed_count(80); ++seed) {
    Chance chance(seed);
    const Bytes plain = chance.content(chance.size_below(5 << 20) >> chance.below(3));
    const Bytes stream = zlib_deflate(plain, random_style(chance));
    ASSERT_TRUE(unpacked(entry_of(stream, plain)) == plain) << "seed " << seed;
    const Bytes head(plain.begin(), plain.begin() + std::min<std::size_t>(64, plain.size()));
    ASSERT_EQ(unpack_head(entry_of(stream, plain), 64), head) << "seed " << seed;
  }
}

TEST(Inflate, TakesADamagedStreamOnlyWhereZlibDoes) {
  for (unsigned seed = 0; seed < seed_count(12); ++seed) {
    Chance chance(seed);
    const Bytes plain = chance.content(seed % 4 == 0 ? 1'100'000 : 3000);
    const Bytes sound = zlib_deflate(plain, random_style(chance));
    for (unsigned round = 0; round < (seed % 4 == 0 ? 20 : 300); ++round) {
      Bytes stream = sound;
      stream[chance.size_below(stream.size())] ^= 1 << chance.below(8);
      if (round % 10 == 0) stream.resize(chance.below(stream.size() + 9));
      const auto judged = zlib_inflate(stream, 2 * plain.size());
      if (judged) {
        ASSERT_TRUE(unpacked(entry_of(stream, *judged)) == judged) << seed << ' ' << round;
      } else {
        ASSERT_THROW(unpacked(entry_of(stream, plain)), Error) << seed << ' ' << round;
      }
    }
  }
}

// With no size or CRC to help it.
std::optional<Bytes> decoded(ByteView stream, std::size_t limit, Chance& chance) {
  Bytes out(limit + 1 + Decoder::overshoot);
  Decoder decoder(stream);
  for (std::uint8_t* end = out.data(); end <= &out[limit];) {
    const std::size_t room = 1 + chance.size_below(&out[limit] - end + 1);
    const auto status = decoder.step(out.data(), end, end + room);
    if (status == Decoder::Status::damaged) break;
    if (status != Decoder::Status::stream_ended) continue;
    if (end > &out[limit] || (decoder.position() + 7) / 8 != stream.size()) break;
    return Bytes(out.data(), end);
  }
  return std::nullopt;
}

TEST(Decoder, AgreesWithZlibOnEveryStreamSoundOrNot) {
  unsigned accepted = 0;
  for (unsigned seed = 0; seed < seed_count(150); ++seed) {
    Chance chance(seed);
    const Bytes plain = chance.content(chance.below(seed % 10 == 0 ? 70'000 : 1500));
    const Bytes sound = zlib_deflate(plain, random_style(chance));
    for (unsigned round = 0; round < 200; ++round) {
      Bytes stream = sound;
      for (unsigned i = 0; i < round % 4; ++i)
        stream[chance.size_below(stream.size())] ^= 1 << chance.below(8);
      if (round % 10 == 9) stream.resize(chance.below(stream.size() + 9));
      const auto judged = zlib_inflate(stream, 2 * plain.size());
      ASSERT_TRUE(decoded(stream, 2 * plain.size(), chance) == judged) << seed << ' ' << round;
      accepted += judged && judged != plain ? 1 : 0;
    }
  }
  EXPECT_GT(accepted, seed_count(150) * 1000 / 150);
}

TEST(Deflate, TheSearchForTheFinalBlockAgreesWithTheWalk) {
  for (unsigned seed = 0; seed < seed_count(60); ++seed) {
    Chance chance(seed);
    Bytes plain = chance.content(chance.below(400'000));
    // Content that ends in a stream of its own holds a final block that is not the one.
    if (seed % 3 == 0) append(plain, zlib_deflate(chance.content(30'000)));
    const Bytes stream = zlib_deflate(plain, {.memory = static_cast<int>(3 + seed % 6)});
    ASSERT_TRUE(find_final_block(stream, plain) == walk_to_final_block(stream, plain.size()))
        << "seed " << seed;
  }
}

TEST(Deflate, DenseDataTakesTheShortCutOnlyWhereThatCostsUnderOnePercent) {
  unsigned short_cuts = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    Chance chance(seed);
    const Bytes plain = chance.dense(200'000, 8 << seed % 12, 4 << seed / 12 * 2);
    const Bytes stream = deflate_chunk(plain, default_level, true);
    ASSERT_TRUE(zlib_inflate(stream, plain.size()) == plain) << "seed " << seed;
    if (!IncompressibleEncoder(plain).encode(0)) continue;
    ++short_cuts;
    EXPECT_LT(stream.size(), zlib_deflate(plain).size() * 1.01) << "seed " << seed;
  }
  EXPECT_GT(short_cuts, 15U);
  EXPECT_LT(short_cuts, 45U);
}

TEST(Deflate, ChunksJoinIntoOneStream) {
  const std::array<std::size_t, 6> edges{
      0, 1, chunk_size - 1, chunk_size, chunk_size + 1, 2 * chunk_size};
  for (unsigned seed = 0; seed < edges.size() + seed_count(24); ++seed) {
    Chance chance(seed);
    const Bytes plain = chance.content(seed < edges.size() ? edges[seed] : chance.below(3 << 20));
    const Bytes stream =
        join_parts(plan_chunks(plain.size()), Uncompressed({plain}, {}), 1 + seed % 9).stream;
    ASSERT_TRUE(zlib_inflate(stream, plain.size()) == plain) << "seed " << seed;
    ASSERT_TRUE(unpacked(entry_of(stream, plain)) == plain) << "seed " << seed;
  }
}

TEST(Splice, AnyEditOfAnyStreamInflatesToTheEditedBytes) {
  std::uint64_t all = 0;
  std::uint64_t recompressed = 0;
  for (unsigned seed = 0; seed < seed_count(80); ++seed) {
    SCOPED_TRACE(seed);
    Chance chance(seed);
    Bytes plain = chance.content(chance.below(1'500'000));
    Bytes stream = zlib_deflate(plain, random_style(chance));
    for (unsigned round = 0; round < 2; ++round) {  // the second one splices a spliced stream
      const Edit edit = chance.edit(plain.size());
      const Joined joined = splice(stream, plain, edit);
      plain = edited_copy(plain, edit);
      stream = joined.stream;
      all += plain.size();
      recompressed += joined.recompressed;
    }
  }
  EXPECT_LT(recompressed, all * 3 / 4);
}

TEST(Splice, APatchInTheMiddleCostsOnlyItsBlocks) {
  const Bytes plain = Chance(1).content(12 << 20);
  const Bytes stream = zlib_deflate(plain, {.memory = 6});
  const Joined joined = splice(stream, plain, {{{64, {1}}, {6 << 20, {1, 2}}}, Bytes(7000)});
  EXPECT_LT(joined.recompressed, plain.size() / 10);
  EXPECT_LT(joined.stream.size(), stream.size() * 1.01);
}

TEST(Splice, AStreamOfOneBlockIsCompressedAnew) {
  const Bytes plain(3 << 20, 7);
  const Bytes stream = zlib_deflate(plain, {.memory = 9});
  ASSERT_EQ(find_marks(stream).size(), 1U);
  EXPECT_EQ(splice(stream, plain, {{{9, {1}}}, {2}}).recompressed, plain.size() + 1);
}

}  // namespace
}  // namespace felloe::zip
