#include "binary/elf/image.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace felloe::elf {

Image::Image(ByteView original, const Edit& edit)
    : pieces_(edited_pieces(original, edit)), size_(original.size() + edit.tail.size()) {}

ByteView Image::sub(std::uint64_t offset, std::uint64_t count) const {
  if (!contains(offset, count)) {
    fail("cut short or malformed: {} bytes at offset {} are wanted, of {} in all", count, offset,
         size_);
  }
  Bytes joined;
  for (const ByteView piece : pieces_) {
    if (offset >= piece.size()) {
      offset -= piece.size();
      continue;
    }
    if (joined.empty() && piece.contains(offset, count)) return piece.sub(offset, count);
    append(joined, piece.sub(offset, std::min(count - joined.size(), piece.size() - offset)));
    if (joined.size() == count) return joined_.emplace_back(std::move(joined));
    offset = 0;
  }
  return {};
}

void Overlay::write(std::uint64_t offset, Bytes bytes) {
  original_.sub(offset, bytes.size());
  writes_.push_back({offset, std::move(bytes)});
}

Bytes Overlay::read(std::uint64_t offset, std::uint64_t count) const {
  Bytes out;
  append(out, original_.sub(offset, count));
  for (const Patch& write : writes_) {
    const std::uint64_t start = std::max(offset, write.offset);
    const std::uint64_t end = std::min(offset + count, write.offset + write.bytes.size());
    if (start >= end) continue;
    std::copy_n(&write.bytes[start - write.offset], end - start, &out[start - offset]);
  }
  return out;
}

std::vector<Patch> Overlay::patches() const {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
  for (const Patch& write : writes_) {
    ranges.emplace_back(write.offset, write.offset + write.bytes.size());
  }
  std::ranges::sort(ranges);
  std::vector<Patch> patches;
  for (std::size_t i = 0; i < ranges.size();) {
    auto [start, end] = ranges[i];
    for (; i < ranges.size() && ranges[i].first <= end; ++i) end = std::max(end, ranges[i].second);
    const Bytes now = read(start, end - start);
    const std::uint8_t* before = original_.data() + start;
    std::size_t first = 0;
    std::size_t last = now.size();
    while (first < last && now[first] == before[first]) ++first;
    while (first < last && now[last - 1] == before[last - 1]) --last;
    if (first == last) continue;
    patches.push_back({start + first, Bytes(now.data() + first, now.data() + last)});
  }
  return patches;
}

}  // namespace felloe::elf
