#include "binary/pdb/container.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "binary/limit.hpp"

namespace felloe::pdb {
namespace {

using std::uint32_t;
using std::uint64_t;

constexpr uint32_t absent = 0xffffffff;
constexpr Limit stream_limit{100'000, "streams"};  // records name them with 16 bits
// The fields of the first block.
constexpr uint64_t size_field = 32, free_map_field = 36, count_field = 40, directory_field = 44,
                   directory_map_field = 52;

Patch number_at(uint64_t offset, uint64_t value) {
  Patch patch{offset, {}};
  append(patch.bytes, static_cast<uint32_t>(value));
  return patch;
}

}  // namespace

bool has_magic(ByteView head) {
  return head.text().starts_with("Microsoft C/C++ MSF 7.00\r\n");
}

Container::Container(ByteView bytes) : bytes_(bytes) {
  if (!has_magic(bytes)) fail("it is no PDB");
  block_size_ = bytes.read<uint32_t>(size_field);
  if (block_size_ < 512 || block_size_ > 65536 || (block_size_ & (block_size_ - 1)) != 0) {
    fail("its blocks have the size {}", block_size_);
  }
  if (bytes.read<uint32_t>(count_field) * block_size_ > bytes.size()) fail("it is cut short");
  const uint64_t size = bytes.read<uint32_t>(directory_field);
  const auto blocks = static_cast<uint32_t>((size + block_size_ - 1) / block_size_);
  Cursor map_blocks(bytes.sub(directory_map_field, block_size_ - directory_map_field));
  const Bytes map = gather(read_blocks(map_blocks, blocks * 4));
  Cursor directory_blocks(map);
  const Bytes directory = gather(read_blocks(directory_blocks, static_cast<uint32_t>(size)));
  Cursor entries(directory);
  const uint64_t count = entries.read<uint32_t>();
  stream_limit.check(count);
  uint64_t used = 0;
  for (Cursor sizes(entries.take(4 * count)); sizes.remaining() != 0;) {
    streams_.push_back(read_blocks(entries, sizes.read<uint32_t>()));
    used += streams_.back().blocks.size() * block_size_;
    if (used > bytes.size()) fail("its streams are larger than the file");
  }
}

Container::Stream Container::read_blocks(Cursor& numbers, uint32_t size) const {
  Stream stream{size, {}};
  if (size == absent) return stream;
  if (size > bytes_.size()) fail("a stream is larger than the file");
  while (stream.blocks.size() * block_size_ < size) {
    stream.blocks.push_back(numbers.read<uint32_t>());
    if ((stream.blocks.back() + uint64_t{1}) * block_size_ > bytes_.size()) fail("it is cut short");
  }
  return stream;
}

Bytes Container::gather(const Stream& stream) const {
  Bytes content;
  content.reserve(stream.blocks.size() * block_size_);
  for (const uint32_t block : stream.blocks) {
    append(content, bytes_.sub(block * block_size_, block_size_));
  }
  content.resize(std::min<std::size_t>(content.size(), stream.size));
  return content;
}

Bytes Container::read(uint32_t stream) const {
  return stream < count() ? gather(streams_[stream]) : Bytes();
}

// The second and third block of every `block_size_` belong to the two maps of free blocks, in which
// a set bit means free.
Edit Container::plan_writes(const std::map<uint32_t, Bytes>& streams) const {
  const uint64_t old_count = bytes_.read<uint32_t>(count_field);
  const uint64_t free_map = bytes_.read<uint32_t>(free_map_field);
  if (old_count * block_size_ != bytes_.size() || (free_map != 1 && free_map != 2)) {
    fail("its header does not match its size");
  }
  Edit edit;
  const auto next = [&] { return old_count + edit.tail.size() / block_size_; };
  const auto store = [&](ByteView content) {
    Stream stream{static_cast<uint32_t>(content.size()), {}};
    for (uint64_t done = 0; done < content.size(); done += block_size_) {
      stream.blocks.push_back(static_cast<uint32_t>(next()));
      const uint64_t end = edit.tail.size() + block_size_;
      append(edit.tail, content.sub(done, std::min(block_size_, content.size() - done)));
      edit.tail.resize(end);
      if (next() % block_size_ == 1) edit.tail.resize(end + 2 * block_size_, 0xff);
    }
    return stream;
  };
  while (next() % block_size_ == 1 || next() % block_size_ == 2) {
    edit.tail.resize(edit.tail.size() + block_size_, 0xff);
  }
  std::vector<Stream> all = streams_;
  for (const auto& [number, content] : streams) {
    all.resize(std::max<std::size_t>(all.size(), number + 1));
    all[number] = store(content);
  }
  const auto add_numbers = [](Bytes& out, const Stream& stream) {
    for (const uint32_t block : stream.blocks) append(out, block);
  };
  Bytes directory, map, top;
  append(directory, static_cast<uint32_t>(all.size()));
  for (const Stream& stream : all) append(directory, stream.size);
  for (const Stream& stream : all) add_numbers(directory, stream);
  add_numbers(map, store(directory));
  add_numbers(top, store(map));
  if (top.size() > block_size_ - directory_map_field) fail("its directory would be too large");
  edit.patches = {number_at(count_field, next()), number_at(directory_field, directory.size()),
                  Patch{directory_map_field, top}};

  std::map<uint64_t, std::uint8_t> changed;
  for (uint64_t block = old_count; block < next(); ++block) {
    const uint64_t byte = block / 8;
    const uint64_t at =
        (byte / block_size_ * block_size_ + free_map) * block_size_ + byte % block_size_;
    std::uint8_t& bits = at >= bytes_.size()
                             ? edit.tail.at(at - bytes_.size())
                             : changed.emplace(at, bytes_.read<std::uint8_t>(at)).first->second;
    bits &= ~(1 << (block % 8));
  }
  for (const auto& [at, bits] : changed) edit.patches.push_back({at, {bits}});
  return edit;
}

}  // namespace felloe::pdb
