#include "zip/splice.hpp"

#include <algorithm>

#include "zip/decoder.hpp"
#include "zip/deflate.hpp"

namespace felloe::zip {
namespace {

// A shorter run saves little time, and its joints and the lost window cost space.
constexpr std::uint64_t shortest_copy = 64 << 10;

void add_chunks(std::vector<Part>& parts, std::uint64_t from, std::uint64_t to) {
  for (; from < to; from += chunk_size) {
    parts.emplace_back(Chunk{from, std::min(chunk_size, to - from)});
  }
}

void add_last_chunks(std::vector<Part>& parts, std::uint64_t from, std::uint64_t to) {
  if (from == to) parts.emplace_back(Chunk{from, 0});
  add_chunks(parts, from, to);
  std::get<Chunk>(parts.back()).last = true;
}

void add_copy(std::vector<Part>& parts, PagedView stream, Mark from, Mark to) {
  const std::uint64_t first = (from.bit + 7) / 8;
  parts.emplace_back(joint_before(stream.bytes, from.bit));
  parts.emplace_back(PagedView{stream.bytes.sub(first, to.bit / 8 - first), stream.mapped});
  parts.emplace_back(joint_after(stream.bytes, to.bit));
}

// For each mark, whether the blocks from there to the next mark must be compressed anew.
std::vector<bool> find_stale(const Marks& marks, const Edit& edit) {
  std::vector<bool> stale(marks.size());
  stale.back() = true;
  for (const Patch& patch : edit.patches) {
    if (patch.bytes.empty()) continue;
    const std::uint64_t reach = patch.offset + patch.bytes.size() + window_size;
    std::size_t i =
        std::ranges::upper_bound(marks, patch.offset, {}, &Mark::plain) - marks.begin() - 1;
    for (; i < marks.size() && marks[i].plain < reach; ++i) stale[i] = true;
  }
  return stale;
}

}  // namespace

std::vector<Part> plan_chunks(std::uint64_t size) {
  std::vector<Part> parts;
  add_last_chunks(parts, 0, size);
  return parts;
}

std::vector<Part> plan_splice(const Entry& original, const Marks& marks, const Edit& edit) {
  const std::vector<bool> stale = find_stale(marks, edit);
  std::vector<Part> parts;
  std::uint64_t done = 0;
  std::size_t run_start = 0;
  for (std::size_t i = 0; i < marks.size(); ++i) {
    if (!stale[i]) continue;
    if (marks[i].plain - marks[run_start].plain >= shortest_copy) {
      add_chunks(parts, done, marks[run_start].plain);
      add_copy(parts, original.data, marks[run_start], marks[i]);
      done = marks[i].plain;
    }
    run_start = i + 1;
  }
  add_last_chunks(parts, done, original.size + edit.tail.size());
  return parts;
}

}  // namespace felloe::zip
