#include "binary/macho/signature.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/hash.hpp"

namespace felloe::macho {
namespace {

constexpr Endian big = Endian::big;
constexpr std::uint32_t signature_magic = 0xfade0cc0, directory_magic = 0xfade0c02;
constexpr std::uint32_t ad_hoc_flag = 0x2, linker_flag = 0x20000;
constexpr std::uint8_t hash_sha1 = 1, hash_sha256 = 2, hash_sha384 = 4;
constexpr std::uint8_t page_shift = 12;
constexpr std::uint64_t page_size = 1 << page_shift;
constexpr std::uint64_t directory_start = 24, directory_header_size = 88, hash_size = 32;

Bytes hash_of(std::uint8_t kind, ByteView page) {
  if (kind == hash_sha1) return sha1(page);
  if (kind == hash_sha384) return sha384(page);
  const Digest digest = sha256(page);
  return {digest.bytes.begin(), digest.bytes.end()};
}

bool pages_match(ByteView directory, ByteView code) {
  const auto size = directory.read<std::uint8_t>(36);
  const auto kind = directory.read<std::uint8_t>(37);
  const auto shift = directory.read<std::uint8_t>(39);
  if (directory.read<std::uint32_t>(32, big) != code.size() || size < 20 || shift > 31)
    return false;
  const std::uint64_t step = shift == 0 ? code.size() : std::uint64_t{1} << shift;
  Cursor hashes(directory.from(directory.read<std::uint32_t>(16, big)));
  for (std::uint64_t at = 0; at < code.size(); at += step) {
    const Bytes actual = hash_of(kind, code.sub(at, std::min(step, code.size() - at)));
    if (!std::ranges::equal(ByteView(actual).sub(0, size), hashes.take(size))) return false;
  }
  return true;
}

// Old and new systems each read a directory of their own, so all must hold.
Signature check_blobs(ByteView blobs, ByteView code) {
  constexpr std::uint32_t most_blobs = 64;
  const auto count = blobs.read<std::uint32_t>(8, big);
  if (blobs.read<std::uint32_t>(0, big) != signature_magic || count > most_blobs)
    return Signature::broken;
  Signature result = Signature::broken;
  for (std::uint64_t index = 0; index < count; ++index) {
    const ByteView blob = blobs.from(blobs.read<std::uint32_t>(16 + 8 * index, big));
    if (blob.read<std::uint32_t>(0, big) != directory_magic) continue;
    if (!pages_match(blob, code)) return Signature::broken;
    const bool is_ad_hoc = (blob.read<std::uint32_t>(12, big) & ad_hoc_flag) != 0;
    result = is_ad_hoc ? Signature::ad_hoc : Signature::identity;
  }
  return result;
}

std::uint64_t hashes_start(std::string_view identifier) {
  return aligned(directory_start + directory_header_size + identifier.size() + 1, 16);
}

std::uint64_t pages_in(std::uint64_t size) {
  return aligned(size, page_size) / page_size;
}

void append_words(Bytes& out, std::initializer_list<std::uint64_t> words) {
  for (const std::uint64_t word : words) append(out, static_cast<std::uint32_t>(word), big);
}

void append_page_hashes(Bytes& out, const std::vector<ByteView>& pieces) {
  Sha256 hash;
  std::uint64_t filled = 0;
  for (ByteView piece : pieces) {
    while (!piece.empty()) {
      const std::uint64_t count = std::min<std::uint64_t>(page_size - filled, piece.size());
      hash.update(piece.sub(0, count));
      piece = piece.from(count);
      filled = (filled + count) % page_size;
      if (filled == 0) append(out, std::exchange(hash, Sha256()).finish().view());
    }
  }
  if (filled != 0) append(out, hash.finish().view());
}

}  // namespace

Signature check_signature(const Image& image) {
  const LoadCommand* command = image.find(lc::signature);
  if (command == nullptr) return Signature::none;
  try {
    const std::uint32_t start = command->field(8);
    return check_blobs(image.bytes().sub(start, command->field(12)), image.bytes().sub(0, start));
  } catch (const Error&) {
    return Signature::broken;
  }
}

bool is_refused(const Image& image, Signature signature) {
  return signature == Signature::broken ||
         (signature == Signature::none && image.cpu() == cpu::arm64);
}

std::uint64_t ad_hoc_signature_size(std::uint64_t code_size, std::string_view identifier) {
  return hashes_start(identifier) + pages_in(code_size) * hash_size;
}

Bytes ad_hoc_signature(const Image& image, const std::vector<ByteView>& code,
                       std::string_view identifier) {
  constexpr std::uint32_t version_with_executable_segment = 0x20400;
  std::uint64_t code_size = 0;
  for (const ByteView piece : code) code_size += piece.size();
  const std::uint64_t size = ad_hoc_signature_size(code_size, identifier);
  const auto text = std::ranges::find(image.segments(), "__TEXT", &Segment::name);
  if (text == image.segments().end()) fail("it has no segment __TEXT");

  Bytes out;
  // The set has one blob, in the slot numbered 0.
  append_words(out, {signature_magic, size, 1, 0, directory_start, 0});
  append_words(out, {directory_magic, size - directory_start, version_with_executable_segment,
                     ad_hoc_flag | linker_flag, hashes_start(identifier) - directory_start,
                     directory_header_size, 0, pages_in(code_size), code_size});
  out.insert(out.end(), {std::uint8_t{hash_size}, hash_sha256, 0, page_shift});
  out.resize(out.size() + 24);  // fields that an ad hoc signature leaves empty
  append(out, text->offset, big);
  append(out, text->file_size, big);
  append(out, std::uint64_t{image.is_program()}, big);
  append(out, ByteView(identifier));
  out.resize(hashes_start(identifier));
  append_page_hashes(out, code);
  return out;
}

}  // namespace felloe::macho
