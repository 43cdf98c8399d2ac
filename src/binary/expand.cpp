#include "binary/expand.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

#include "base/interrupt.hpp"

namespace felloe {
namespace {

constexpr std::size_t piece_size = 128 << 10;
using Take = std::function<bool(ByteView)>;

bool expand_zlib(ByteView input, const Take& take) {
  constexpr int either_header = 32;
  z_stream z{};
  if (inflateInit2(&z, MAX_WBITS + either_header) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&z, inflateEnd);
  z.next_in = input.data();
  for (Bytes piece(piece_size);;) {
    z.avail_in = std::min<std::uint64_t>(input.end() - z.next_in, 1 << 30);
    z.next_out = piece.data();
    z.avail_out = piece.size();
    const int status = inflate(&z, Z_NO_FLUSH);
    if (!take({piece.data(), piece.size() - z.avail_out})) return false;
    if (status != Z_OK) return status == Z_STREAM_END;
  }
}

bool expand_zstd(ByteView input, const Take& take) {
  const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> z(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!z) throw std::bad_alloc();
  ZSTD_inBuffer in{input.data(), input.size(), 0};
  for (Bytes piece(piece_size);;) {
    ZSTD_outBuffer out{piece.data(), piece.size(), 0};
    const std::size_t left = ZSTD_decompressStream(z.get(), &out, &in);
    if (ZSTD_isError(left) != 0 || !take({piece.data(), out.pos})) return false;
    if (in.pos == in.size && (left == 0 || out.pos < out.size)) return left == 0;
  }
}

}  // namespace

bool expand(Codec codec, ByteView input, std::uint64_t limit,
            const std::function<void(ByteView)>& consume) {
  const Take take = [&](ByteView piece) {
    check_interrupt();
    if (piece.size() > limit) return false;
    limit -= piece.size();
    consume(piece);
    return true;
  };
  return codec == Codec::zlib ? expand_zlib(input, take) : expand_zstd(input, take);
}

}  // namespace felloe
