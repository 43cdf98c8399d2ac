#include "binary/gpu/fatbin.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "binary/gpu/decompress.hpp"

namespace felloe::gpu {
namespace {

constexpr std::uint32_t magic = 0xBA55ED50;
constexpr std::uint64_t container_header_size = 16;
constexpr std::uint64_t image_header_size = 48;  // the least; options and names follow

constexpr std::uint16_t kind_ptx = 1;
constexpr std::uint16_t kind_cubin = 2;
constexpr std::uint16_t kind_lto_ir = 8;

constexpr std::uint64_t flag_zlib = 0x1000;
constexpr std::uint64_t flag_lz4 = 0x2000;
constexpr std::uint64_t flag_zstd = 0x8000;
constexpr std::uint64_t flag_one_architecture = 0x100000;
constexpr std::uint64_t flag_one_family = 0x200000;

struct Image {
  std::uint16_t kind = 0;
  unsigned minor = 0;
  unsigned major = 0;
  std::uint32_t architecture = 0;
  std::uint64_t flags = 0;
  std::uint64_t size = 0;  // with the header
  Codec codec = Codec::none;
  ByteView content;
};

Codec codec_of(std::uint64_t flags) {
  if ((flags & flag_zstd) != 0) return Codec::zstd;
  if ((flags & flag_lz4) != 0) return Codec::lz4;
  return (flags & flag_zlib) != 0 ? Codec::zlib : Codec::none;
}

Image read_image(ByteView bytes) {
  if (bytes.size() < image_header_size) fail("the header of an image is cut short");
  const auto header_size = bytes.read<std::uint32_t>(4);
  const auto padded_size = bytes.read<std::uint64_t>(8);
  if (header_size < image_header_size) fail("an image has a header of {} bytes", header_size);
  if (!bytes.contains(header_size, padded_size)) fail("an image runs past its fat binary");
  Image image{.kind = bytes.read<std::uint16_t>(0),
              .minor = bytes.read<std::uint16_t>(24),
              .major = bytes.read<std::uint16_t>(26),
              .architecture = bytes.read<std::uint32_t>(28),
              .flags = bytes.read<std::uint64_t>(40),
              .size = header_size + padded_size,
              .content = bytes.sub(header_size, padded_size)};
  image.codec = codec_of(image.flags);
  if (image.codec != Codec::none) {
    const auto compressed_size = bytes.read<std::uint32_t>(16);
    if (compressed_size > padded_size) fail("a compressed image runs past its end");
    image.content = image.content.sub(0, compressed_size);
  }
  return image;
}

// Nothing for the kinds that hold no code, such as indexes.
std::optional<Target> target_of(const Image& image) {
  std::string_view suffix;
  if ((image.flags & flag_one_architecture) != 0) suffix = "a";
  if ((image.flags & flag_one_family) != 0) suffix = "f";
  const auto target = [&](Kind kind, std::string_view prefix) {
    return Target{kind, fmt::format("{}_{}{}", prefix, image.architecture, suffix), image.size, 1};
  };
  if (image.kind == kind_cubin) return target(Kind::cubin, "sm");
  if (image.kind == kind_ptx) return target(Kind::ptx, "compute");
  if (image.kind == kind_lto_ir) return target(Kind::lto_ir, "lto");
  return std::nullopt;
}

// The toolkit that introduced a version of the PTX instruction set.
std::optional<CudaVersion> toolkit_of_ptx(unsigned major, unsigned minor) {
  if (major == 8 && minor >= 6) return CudaVersion{12, minor + 1};
  if (major >= 7) return CudaVersion{major + 4, minor};
  if (major == 6) return minor < 3 ? CudaVersion{9, minor} : CudaVersion{10, minor - 3};
  if (major == 5) return CudaVersion{8, 0};
  return std::nullopt;
}

// Older cubins hold the toolkit's version times ten in e_version. Newer ones have a note.
std::optional<CudaVersion> toolkit_in(ByteView cubin) {
  constexpr std::uint64_t e_version = 20;
  const auto tenths = cubin.read<std::uint32_t>(e_version);
  if (tenths >= 50 && tenths < 1000) return CudaVersion{tenths / 10, tenths % 10};

  const auto note = split_once(cubin.text(), "Cuda compilation tools, release ");
  const auto release = note ? split_once(note->second.substr(0, 8), ",") : std::nullopt;
  const auto parts = release ? split_once(release->first, ".") : std::nullopt;
  if (!parts) return std::nullopt;
  const auto major = parse_number(parts->first);
  const auto minor = parse_number(parts->second);
  if (!major || !minor) return std::nullopt;
  return CudaVersion{static_cast<unsigned>(*major), static_cast<unsigned>(*minor)};
}

// The note follows the symbol tables, whose size is not known beforehand.
std::optional<CudaVersion> toolkit_of_cubin(const Image& image) {
  constexpr std::size_t elf_header_size = 52;
  constexpr std::size_t most = std::size_t{16} << 20;
  for (std::size_t step = std::size_t{16} << 10; step <= most; step *= 32) {
    // Real code shrinks far less, and this keeps the cost of a section in step with its size.
    const std::size_t limit = std::min(step, 256 * (image.content.size() + 1));
    const Bytes head = decompress_head(image.codec, image.content, limit);
    if (head.size() < elf_header_size || !ByteView(head).text().starts_with("\177ELF")) break;
    if (const auto version = toolkit_in(head)) return version;
    if (head.size() < step) break;
  }
  return std::nullopt;
}

}  // namespace

bool starts_fatbin(ByteView bytes) {
  return bytes.size() >= sizeof(magic) && bytes.read<std::uint32_t>(0) == magic;
}

std::uint64_t read_fatbin(ByteView bytes, Code& code) {
  if (bytes.size() < container_header_size) fail("its header is cut short");
  const auto header_size = bytes.read<std::uint16_t>(6);
  const auto size = bytes.read<std::uint64_t>(8);
  if (header_size < container_header_size) fail("it has a header of {} bytes", header_size);
  if (!bytes.contains(header_size, size)) fail("it runs past the end of its section");

  std::optional<Image> smallest_cubin;
  for (ByteView rest = bytes.sub(header_size, size); !rest.empty();) {
    const Image image = read_image(rest);
    rest = rest.from(image.size);
    if (const auto target = target_of(image)) code.add(*target);
    if (image.kind == kind_ptx) {
      code.cuda = std::max(code.cuda, toolkit_of_ptx(image.major, image.minor));
    }
    if (image.kind == kind_cubin && (!smallest_cubin || image.size < smallest_cubin->size)) {
      smallest_cubin = image;
    }
  }
  if (smallest_cubin) code.cuda = std::max(code.cuda, toolkit_of_cubin(*smallest_cubin));
  return header_size + size;
}

}  // namespace felloe::gpu
