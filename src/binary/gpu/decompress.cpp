#include "binary/gpu/decompress.hpp"

#define ZLIB_CONST
#define ZSTD_STATIC_LINKING_ONLY
#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <climits>
#include <memory>

#include "base/error.hpp"
#include "base/interrupt.hpp"

namespace felloe::gpu {
namespace {

class Inflater {
 public:
  explicit Inflater(ByteView input) : input_(input) {
    if (inflateInit(&stream_) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  // Fills `out`, which shrinks where the stream ends first. Returns whether more follows.
  bool fill(Bytes& out) {
    stream_.next_out = out.data();
    stream_.avail_out = static_cast<uInt>(out.size());
    int status = Z_OK;
    while (status == Z_OK && stream_.avail_out > 0) {
      const ByteView rest = input_.from(consumed_);
      stream_.next_in = rest.data();
      stream_.avail_in = static_cast<uInt>(std::min<std::size_t>(rest.size(), UINT_MAX));
      status = inflate(&stream_, Z_NO_FLUSH);
      consumed_ += static_cast<std::size_t>(stream_.next_in - rest.data());
    }
    if (status != Z_OK && status != Z_STREAM_END) fail("its zlib stream is damaged or cut short");
    out.resize(out.size() - stream_.avail_out);
    return status == Z_OK;
  }
  std::size_t consumed() const { return consumed_; }

 private:
  ByteView input_;
  z_stream stream_{};
  std::size_t consumed_ = 0;
};

Bytes lz4_head(ByteView stream, std::size_t limit) {
  Bytes out(limit);
  const int size =
      LZ4_decompress_safe_partial(stream.text().data(), reinterpret_cast<char*>(out.data()),
                                  static_cast<int>(std::min<std::size_t>(stream.size(), INT_MAX)),
                                  static_cast<int>(limit), static_cast<int>(limit));
  if (size < 0) fail("its lz4 block is damaged");
  out.resize(static_cast<std::size_t>(size));
  return out;
}

std::size_t zstd_checked(std::size_t result) {
  if (ZSTD_isError(result) != 0) fail("its zstd frame is damaged: {}", ZSTD_getErrorName(result));
  return result;
}

// Block by block, with the output as the only history: zstd's streaming interface would allocate
// the frame's whole window, which is 128 MiB in large bundles.
Bytes zstd_head(ByteView stream, std::size_t limit) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  zstd_checked(ZSTD_decompressBegin(context.get()));
  Bytes out(limit + ZSTD_BLOCKSIZE_MAX);
  std::size_t size = 0;
  Cursor cursor(stream);
  while (size < limit) {
    const std::size_t wanted = ZSTD_nextSrcSizeToDecompress(context.get());
    if (wanted == 0) break;
    if (wanted > cursor.remaining()) fail("its zstd frame is cut short");
    size += zstd_checked(ZSTD_decompressContinue(
        context.get(), out.data() + size, out.size() - size, cursor.take(wanted).data(), wanted));
  }
  out.resize(std::min(size, limit));
  return out;
}

}  // namespace

Bytes decompress_head(Codec codec, ByteView stream, std::size_t limit) {
  if (codec == Codec::lz4) return lz4_head(stream, limit);
  if (codec == Codec::zstd) return zstd_head(stream, limit);
  if (codec == Codec::none)
    return {stream.begin(), stream.begin() + std::min(limit, stream.size())};
  Bytes out(limit);
  Inflater(stream).fill(out);
  return out;
}

std::size_t stream_length(Codec codec, ByteView bytes) {
  if (codec == Codec::zstd) {
    return zstd_checked(ZSTD_findFrameCompressedSize(bytes.data(), bytes.size()));
  }
  Inflater inflater(bytes);
  Bytes discarded(std::size_t{256} << 10);
  while (inflater.fill(discarded)) check_interrupt();
  return inflater.consumed();
}

}  // namespace felloe::gpu
