#include "zip/uncompressed.hpp"

#include <algorithm>

#include "zip/deflate.hpp"

namespace felloe::zip {

Uncompressed::Uncompressed(PagedView original, const Edit& edit) : original_(original) {
  for (const ByteView piece : edited_pieces(original.bytes, edit)) {
    pieces_.push_back({size_, piece});
    size_ += piece.size();
  }
}

std::vector<ByteView> Uncompressed::range(std::uint64_t offset, std::uint64_t count) const {
  std::vector<ByteView> views;
  const std::uint64_t end = std::min(offset + count, size_);
  if (offset >= end) return views;
  for (auto piece = std::ranges::upper_bound(pieces_, offset, {}, &Piece::offset) - 1; offset < end;
       ++piece) {
    const ByteView rest = piece->bytes.from(offset - piece->offset);
    views.push_back(rest.sub(0, std::min(rest.size(), end - offset)));
    offset += views.back().size();
  }
  return views;
}

Bytes Uncompressed::copy(std::uint64_t offset, std::uint64_t count) const {
  Bytes out;
  for (const ByteView view : range(offset, count)) append(out, view);
  return out;
}

void Uncompressed::stream(const std::function<void(ByteView)>& consume) const {
  for (const Piece& piece : pieces_) original_.stream(piece.bytes, consume);
}

std::vector<Part> Uncompressed::stored_parts() const {
  std::vector<Part> parts;
  for (const Piece& piece : pieces_) {
    const bool is_original = piece.offset < original_.bytes.size() &&
                             piece.bytes.data() == original_.bytes.data() + piece.offset;
    parts.emplace_back(PagedView{piece.bytes, is_original && original_.mapped});
  }
  return parts;
}

Bytes Uncompressed::deflate(const Chunk& chunk, int level) const {
  const std::vector<ByteView> views = range(chunk.offset, chunk.size);
  if (views.size() != 1) return deflate_chunk(copy(chunk.offset, chunk.size), level, chunk.last);
  Bytes out = deflate_chunk(views[0], level, chunk.last);
  original_.release(views[0]);
  return out;
}

}  // namespace felloe::zip
