#include "wheel/deflate_cache.hpp"

#include <algorithm>

#include "base/interrupt.hpp"
#include "store/cache.hpp"
#include "zip/deflate.hpp"
#include "zip/inflate.hpp"

namespace felloe::wheel {
namespace {

constexpr std::string_view entry_format = "deflated 1";
constexpr std::uint64_t smallest_cached = 256 << 10;
constexpr std::size_t trailer_size = sizeof(Digest) + 8;

// Returns whether `work` succeeded. Every error but an interrupt is swallowed.
template <typename Work>
bool attempt(Work work) {
  try {
    work();
    return true;
  } catch (const std::runtime_error&) {
    check_interrupt();
    return false;
  }
}

}  // namespace

std::unique_ptr<CachedStream> CachedStream::of(const Content& content, int level) {
  const auto fingerprint = content.size() >= smallest_cached ? content.fingerprint() : std::nullopt;
  return fingerprint ? std::make_unique<CachedStream>(*fingerprint, level) : nullptr;
}

CachedStream::CachedStream(const Digest& fingerprint, int level)
    : key_(Sha256()
               .field(entry_format)
               .field(zip::compressor_version())
               .field(std::to_string(level))
               .field(fingerprint.hex())
               .finish()),
      written_crc_(zip::update_crc(0, key_.view())) {}

fs::path CachedStream::path() const {
  return cache_entry("deflated", key_.hex());
}

std::optional<CachedStream::Hit> CachedStream::read_entry() {
  const PagedView entry{found_.emplace(path()).view(), true};
  const std::size_t size = entry.bytes.size();
  if (size <= trailer_size) return std::nullopt;
  std::uint32_t crc = zip::update_crc(0, key_.view());
  entry.stream(entry.bytes.sub(0, size - 4),
               [&](ByteView part) { crc = zip::update_crc(crc, part); });
  if (crc != entry.bytes.read<std::uint32_t>(size - 4)) return std::nullopt;

  Cursor in(entry.bytes);
  Hit hit{{in.take(size - trailer_size), true}, {}};
  std::ranges::copy(in.take(sizeof(Digest)), hit.checksums.sha256.bytes.begin());
  hit.checksums.crc = in.read<std::uint32_t>();
  touch_entry(path());
  return hit;
}

std::optional<CachedStream::Hit> CachedStream::find() {
  // Each path returns its own value: GCC 12 drops the initial value of a plain optional that a
  // throwing call was to replace.
  try {
    return read_entry();
  } catch (const std::runtime_error&) {
    check_interrupt();
    return std::nullopt;
  }
}

void CachedStream::append(ByteView bytes) {
  given_up_ = given_up_ || !attempt([&] {
                if (!partial_) partial_ = std::make_unique<AtomicFile>(path());
                partial_->write(bytes);
                written_crc_ = zip::update_crc(written_crc_, bytes);
              });
  if (given_up_) partial_.reset();
}

void CachedStream::commit(const Checksums& checksums) {
  Bytes trailer(checksums.sha256.bytes.begin(), checksums.sha256.bytes.end());
  felloe::append(trailer, checksums.crc);
  felloe::append(trailer, zip::update_crc(written_crc_, trailer));
  append(trailer);
  if (partial_) attempt([&] { partial_->commit(); });
}

}  // namespace felloe::wheel
