#include "binary/gpu/offload_bundle.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "binary/gpu/decompress.hpp"

namespace felloe::gpu {
namespace {

constexpr std::string_view plain_magic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view compressed_magic = "CCOB";
// An entry takes under 100 bytes, and there is one for each target.
constexpr std::size_t largest_table = std::size_t{64} << 10;

struct Table {
  std::vector<Target> targets;
  std::uint64_t end = 0;
};

// An id is "KIND-TRIPLE-TARGET", where the triple has three or four fields and the target may have
// dashes of its own: "hipv4-amdgcn-amd-amdhsa--gfx10-3-generic". The host's entry has no target.
std::optional<Target> target_of(std::string_view id, std::uint64_t size) {
  if (std::any_of(id.begin(), id.end(), [](char c) { return c <= ' ' || c > '~'; })) {
    fail("the id of an entry is not text");
  }
  if (size == 0 || id.starts_with("host-")) return std::nullopt;
  if (id.ends_with("amdgcnspirv")) return Target{Kind::spirv, "amdgcnspirv", size, 1};
  const std::size_t dash = id.find("-gfx");
  if (dash == std::string_view::npos) return std::nullopt;
  return Target{Kind::amdgpu, std::string(id.substr(dash + 1)), size, 1};
}

// `head` is the front of a plain bundle that may take up to `room` bytes.
Table read_table(ByteView head, std::uint64_t room) {
  if (!head.text().starts_with(plain_magic)) fail("it does not hold a bundle");
  Cursor cursor(head);
  cursor.take(plain_magic.size());
  Table table;
  for (auto count = cursor.read<std::uint64_t>(); count > 0; --count) {
    const auto offset = cursor.read<std::uint64_t>();
    const auto size = cursor.read<std::uint64_t>();
    const std::string_view id = cursor.take(cursor.read<std::uint64_t>()).text();
    if (auto target = target_of(id, size)) table.targets.push_back(std::move(*target));
    if (offset > room || size > room - offset) fail("the entry {} runs past its end", id);
    table.end = std::max(table.end, offset + size);
  }
  table.end = std::max(table.end, cursor.offset());
  return table;
}

struct Compressed {
  Codec codec = Codec::zstd;
  ByteView stream;
  std::uint64_t size = 0;  // with the header
  std::uint64_t plain_size = 0;
};

Compressed read_compressed_header(ByteView bytes) {
  Cursor cursor(bytes);
  cursor.take(compressed_magic.size());
  const auto version = cursor.read<std::uint16_t>();
  const auto method = cursor.read<std::uint16_t>();
  if (version < 1 || version > 3) fail("version {} of compressed bundles is not known", version);
  if (method > 1) fail("compression method {} is not known", method);
  const auto read_size = [&]() -> std::uint64_t {
    return version == 3 ? cursor.read<std::uint64_t>() : cursor.read<std::uint32_t>();
  };
  Compressed bundle{.codec = method == 0 ? Codec::zlib : Codec::zstd};
  if (version > 1) bundle.size = read_size();
  bundle.plain_size = read_size();
  cursor.take(sizeof(std::uint64_t));  // the hash

  const std::uint64_t start = cursor.offset();
  if (version == 1) bundle.size = start + stream_length(bundle.codec, bytes.from(start));
  if (bundle.size < start) fail("it is shorter than its header");
  if (bundle.size > bytes.size()) fail("it runs past the end of its section");
  bundle.stream = bytes.sub(start, bundle.size - start);
  return bundle;
}

// Scales the targets' sizes so that they add up to `total`.
void share_out(std::vector<Target>& targets, std::uint64_t total) {
  double plain = 0;
  for (const Target& target : targets) plain += static_cast<double>(target.bytes);
  std::uint64_t left = total;
  for (Target& target : targets) {
    const double share = static_cast<double>(target.bytes) / plain * static_cast<double>(total);
    target.bytes = std::min(left, static_cast<std::uint64_t>(share));
    left -= target.bytes;
  }
  if (!targets.empty()) targets.back().bytes += left;
}

Table read_compressed(ByteView bytes) {
  const Compressed bundle = read_compressed_header(bytes);
  const Bytes head = decompress_head(bundle.codec, bundle.stream, largest_table);
  Table table = read_table(head, bundle.plain_size);
  share_out(table.targets, bundle.size);
  table.end = bundle.size;
  return table;
}

}  // namespace

bool starts_offload_bundle(ByteView bytes) {
  return bytes.text().starts_with(plain_magic) || bytes.text().starts_with(compressed_magic);
}

std::uint64_t read_offload_bundle(ByteView bytes, Code& code) {
  const Table table =
      bytes.text().starts_with(compressed_magic)
          ? read_compressed(bytes)
          : read_table(bytes.sub(0, std::min(bytes.size(), largest_table)), bytes.size());
  for (const Target& target : table.targets) code.add(target);
  return table.end;
}

}  // namespace felloe::gpu
