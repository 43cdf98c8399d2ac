#include "zip/inflate.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/parallel.hpp"
#include "zip/decoder.hpp"

namespace felloe::zip {
namespace {

constexpr std::size_t largest_whole = 1 << 20;
constexpr std::size_t piece_size = 2 << 20;
constexpr std::uint64_t smallest_overlapped = 16 << 20;
constexpr std::uint64_t mark_spacing = 16 << 10;

[[noreturn]] void fail_as_damaged() {
  fail("its compressed data is damaged, or is not of the size that the ZIP archive declares");
}

// Decodes a piece at a time, and notes where blocks start.
class Inflater {
 public:
  // Pieces have `size` bytes, or a few more.
  Inflater(ByteView stream, std::size_t size) : decoder_(stream), size_(size) {
    for (auto& buffer : buffers_) {
      buffer =
          std::make_unique_for_overwrite<std::uint8_t[]>(window_size + size + Decoder::overshoot);
    }
  }

  // The piece lasts through the next call.
  ByteView read() {
    std::swap(buffers_[0], buffers_[1]);
    std::uint8_t* const start = buffers_[0].get() + window_size;
    const std::size_t history = std::min<std::uint64_t>(produced_, window_size);
    std::copy_n(buffers_[1].get() + window_size + previous_size_ - history, history,
                start - history);
    std::uint8_t* out = start;
    while (!ended_ && out < start + size_) {
      check_interrupt();
      const auto status = decoder_.step(start - history, out, start + size_);
      if (status == Decoder::Status::damaged) fail_as_damaged();
      ended_ = status == Decoder::Status::stream_ended;
      const std::uint64_t plain = produced_ + (out - start);
      if (status == Decoder::Status::block_ended && plain - marks_.back().plain >= mark_spacing) {
        marks_.push_back({decoder_.position(), plain});
      }
    }
    previous_size_ = out - start;
    produced_ += previous_size_;
    return {start, previous_size_};
  }

  bool ended() const { return ended_; }
  std::uint64_t consumed() const { return (decoder_.position() + 7) / 8; }
  std::uint64_t produced() const { return produced_; }
  const Marks& marks() const { return marks_; }

 private:
  Decoder decoder_;
  std::size_t size_;
  std::array<std::unique_ptr<std::uint8_t[]>, 2> buffers_;
  std::size_t previous_size_ = 0;
  std::uint64_t produced_ = 0;
  bool ended_ = false;
  Marks marks_{Mark()};
};

void inflate_whole(const Entry& entry, const Consumer& consume) {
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

// Gives pieces to a consumer, one at a time, on a thread of its own where it can have one. The
// thread lasts, because a busy system leaves a short-lived one on the core that started it.
class Hand {
 public:
  Hand(const Consumer& consume, bool apart) : consume_(consume) {
    try {
      if (apart) thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
    } catch (const std::system_error&) {
      // At a limit on threads, the caller does the work.
    }
  }

  // Returns once the piece before this one is consumed.
  void give(ByteView piece) {
    if (!thread_.joinable()) return consume_(piece);
    wait();
    const std::lock_guard lock(mutex_);
    piece_ = piece;
    changed_.notify_all();
  }

  void wait() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !piece_; });
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return piece_.has_value(); })) {
      lock.unlock();
      try {
        consume_(*piece_);
      } catch (...) {
        failure_ = std::current_exception();
      }
      lock.lock();
      piece_.reset();
      changed_.notify_all();
    }
  }

  const Consumer& consume_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<ByteView> piece_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

// One piece is consumed on other threads while the next is inflated.
Marks inflate_in_pieces(const Entry& entry, const Consumer& consume, const Consumer& also) {
  const bool overlap = entry.size >= smallest_overlapped && thread_count() > 1;
  const ByteView stream = entry.data.bytes;
  Inflater inflater(stream, piece_size);
  Hand first(consume, overlap);
  Hand second(also, overlap);
  std::uint64_t released = 0;
  while (!inflater.ended()) {
    const ByteView piece = inflater.read();
    if (inflater.produced() > entry.size) fail_as_damaged();
    first.give(piece);
    second.give(piece);
    if (inflater.consumed() - released >= piece_size) {
      entry.data.release(stream.sub(released, inflater.consumed() - released));
      released = inflater.consumed();
    }
  }
  first.wait();
  second.wait();
  if (inflater.produced() != entry.size || inflater.consumed() != stream.size()) fail_as_damaged();
  return inflater.marks();
}

}  // namespace

std::uint32_t update_crc(std::uint32_t crc, ByteView bytes) {
  return bytes.empty() ? crc : libdeflate_crc32(crc, bytes.data(), bytes.size());
}

Marks unpack(const Entry& entry, const Consumer& consume, const Consumer& also) {
  std::uint32_t crc = 0;
  const Consumer checked = [&](ByteView piece) {
    crc = update_crc(crc, piece);
    consume(piece);
  };
  const Consumer both = [&](ByteView piece) {
    checked(piece);
    also(piece);
  };
  Marks marks;
  if (entry.method == Method::stored) {
    if (entry.data.bytes.size() != entry.size) fail_as_damaged();
    entry.data.stream(entry.data.bytes, both);
  } else if (entry.size <= largest_whole) {
    inflate_whole(entry, both);
  } else {
    marks = inflate_in_pieces(entry, checked, also);
  }
  if (crc != entry.crc) fail("it is damaged: its content does not match the ZIP archive's CRC");
  return marks;
}

Bytes unpack_head(const Entry& entry, std::size_t count) {
  Inflater inflater(entry.data.bytes, count);
  const ByteView head = entry.method == Method::stored ? entry.data.bytes : inflater.read();
  return {head.begin(), head.begin() + std::min(count, head.size())};
}

Marks find_marks(ByteView stream) {
  Inflater inflater(stream, 256 << 10);
  while (!inflater.ended()) inflater.read();
  return inflater.marks();
}

}  // namespace felloe::zip
