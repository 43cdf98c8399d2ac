#include "zip/inflate.hpp"

#define ZLIB_CONST
#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <future>
#include <memory>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/parallel.hpp"

namespace felloe::zip {
namespace {

constexpr std::size_t largest_whole = 1 << 20;
constexpr std::size_t piece_size = 2 << 20;
constexpr std::uint64_t smallest_overlapped = 16 << 20;
constexpr std::uint64_t mark_spacing = 16 << 10;

[[noreturn]] void fail_as_damaged() {
  fail("its compressed data is damaged, or is not of the size that the ZIP archive declares");
}

// zlib's inflate, stopped at each block's end to note the place.
class Inflater {
 public:
  explicit Inflater(ByteView stream) : input_(stream) {
    if (inflateInit2(&zlib_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&zlib_); }

  // Fills `out`, unless the stream ends first.
  ByteView read(Bytes& out) {
    zlib_.next_out = out.data();
    zlib_.avail_out = static_cast<uInt>(out.size());
    while (!ended_ && zlib_.avail_out > 0) step();
    return {out.data(), out.size() - zlib_.avail_out};
  }
  void skip_to_end() {
    for (Bytes unwanted(256 << 10); !ended_;) read(unwanted);
  }

  bool ended() const { return ended_; }
  std::uint64_t consumed() const { return consumed_; }
  const Marks& marks() const { return marks_; }
  FinalBlock final_block() const { return final_; }

 private:
  void step() {
    const auto offered =
        static_cast<uInt>(std::min<std::uint64_t>(input_.size() - consumed_, 1 << 30));
    const uInt room = zlib_.avail_out;
    zlib_.next_in = input_.data() + consumed_;
    zlib_.avail_in = offered;
    const int status = inflate(&zlib_, Z_BLOCK);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && status != Z_STREAM_END) fail_as_damaged();
    consumed_ += offered - zlib_.avail_in;
    produced_ += room - zlib_.avail_out;
    ended_ = status == Z_STREAM_END;

    constexpr int unused_bits = 63;
    constexpr int in_final_block = 64;
    constexpr int at_block_end = 128;
    if (ended_ || (zlib_.data_type & at_block_end) == 0) return;
    const std::uint64_t bit = 8 * consumed_ - (zlib_.data_type & unused_bits);
    if ((zlib_.data_type & in_final_block) != 0) {
      final_.end_bit = bit;
      return;
    }
    final_.first_bit = bit;
    if (produced_ - marks_.back().plain >= mark_spacing) marks_.push_back({bit, produced_});
  }

  z_stream zlib_{};
  ByteView input_;
  std::uint64_t consumed_ = 0;
  std::uint64_t produced_ = 0;
  bool ended_ = false;
  Marks marks_{Mark()};
  FinalBlock final_;
};

void inflate_whole(const Entry& entry, const std::function<void(ByteView)>& consume) {
  using Decompressor = std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)>;
  thread_local const Decompressor decompressor(libdeflate_alloc_decompressor(),
                                               libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  const ByteView stream = entry.data.bytes;
  const auto plain = std::make_unique_for_overwrite<std::uint8_t[]>(entry.size);
  std::size_t consumed = 0;
  const auto status =
      libdeflate_deflate_decompress_ex(decompressor.get(), stream.data(), stream.size(),
                                       plain.get(), entry.size, &consumed, nullptr);
  if (status != LIBDEFLATE_SUCCESS || consumed != stream.size()) fail_as_damaged();
  consume({plain.get(), entry.size});
  entry.data.release(stream);
}

// One piece is consumed on a second thread while the next is inflated.
Marks inflate_in_pieces(const Entry& entry, const std::function<void(ByteView)>& consume) {
  const bool overlap = entry.size >= smallest_overlapped && thread_count() > 1;
  const auto launch = overlap ? std::launch::async | std::launch::deferred : std::launch::deferred;
  const ByteView stream = entry.data.bytes;
  Inflater inflater(stream);
  std::array<Bytes, 2> buffers{Bytes(piece_size), Bytes(piece_size)};
  std::future<void> pending;
  std::uint64_t produced = 0;
  std::uint64_t released = 0;
  for (std::size_t turn = 0; !inflater.ended(); ++turn) {
    check_interrupt();
    const ByteView piece = inflater.read(buffers[turn % 2]);
    produced += piece.size();
    if (produced > entry.size) fail_as_damaged();
    if (pending.valid()) pending.get();
    pending = std::async(launch, std::cref(consume), piece);
    if (inflater.consumed() - released >= piece_size) {
      entry.data.release(stream.sub(released, inflater.consumed() - released));
      released = inflater.consumed();
    }
  }
  pending.get();
  if (produced != entry.size || inflater.consumed() != stream.size()) fail_as_damaged();
  return inflater.marks();
}

}  // namespace

std::uint32_t update_crc(std::uint32_t crc, ByteView bytes) {
  return bytes.empty() ? crc : libdeflate_crc32(crc, bytes.data(), bytes.size());
}

Marks unpack(const Entry& entry, const std::function<void(ByteView)>& consume) {
  std::uint32_t crc = 0;
  const std::function<void(ByteView)> checked = [&](ByteView piece) {
    crc = update_crc(crc, piece);
    consume(piece);
  };
  Marks marks;
  if (entry.method == Method::stored) {
    if (entry.data.bytes.size() != entry.size) fail_as_damaged();
    entry.data.stream(entry.data.bytes, checked);
  } else if (entry.size <= largest_whole) {
    inflate_whole(entry, checked);
  } else {
    marks = inflate_in_pieces(entry, checked);
  }
  if (crc != entry.crc) fail("it is damaged: its content does not match the ZIP archive's CRC");
  return marks;
}

Bytes unpack_head(const Entry& entry, std::size_t count) {
  Bytes buffer(std::min(count, entry.size));
  const ByteView head = entry.method == Method::stored ? entry.data.bytes.sub(0, buffer.size())
                                                       : Inflater(entry.data.bytes).read(buffer);
  return {head.begin(), head.end()};
}

Marks find_marks(ByteView stream) {
  Inflater inflater(stream);
  inflater.skip_to_end();
  return inflater.marks();
}

FinalBlock find_final_block(ByteView stream) {
  Inflater inflater(stream);
  inflater.skip_to_end();
  return inflater.final_block();
}

}  // namespace felloe::zip
