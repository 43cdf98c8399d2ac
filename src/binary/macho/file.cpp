#include "binary/macho/file.hpp"

#include <algorithm>
#include <limits>

#include "base/error.hpp"

namespace felloe::macho {
namespace {

// A Java class file has the same magic number, followed by a version of at least 45.
constexpr std::uint32_t most_slices = 30;
constexpr std::uint32_t largest_alignment = 16;

// That of the processor's pages.
std::uint32_t alignment_for(std::uint32_t cpu) {
  return cpu == cpu::arm64 ? 14 : 12;
}

std::vector<Slice> read_table(ByteView bytes) {
  Cursor in(bytes, Endian::big);
  const bool is_wide = in.read<std::uint32_t>() == wide_universal_magic;
  std::vector<Slice> slices(in.read<std::uint32_t>());
  for (Slice& slice : slices) {
    slice.cpu = in.read<std::uint32_t>();
    slice.cpu_subtype = in.read<std::uint32_t>();
    slice.offset = read_address(in, is_wide);
    const std::uint64_t size = read_address(in, is_wide);
    slice.alignment = in.read<std::uint32_t>();
    if (is_wide) in.take(4);
    if (!bytes.contains(slice.offset, size))
      fail("a slice lies beyond the end of the file, which may be cut short");
    if (slice.alignment > largest_alignment) fail("a slice has too large an alignment");
    slice.bytes = bytes.sub(slice.offset, size);
  }
  std::ranges::stable_sort(slices, {}, &Slice::offset);
  std::uint64_t end = in.offset();
  for (const Slice& slice : slices) {
    if (slice.offset < end) fail("its slices overlap");
    end = slice.offset + slice.bytes.size();
  }
  return slices;
}

}  // namespace

bool is_universal(ByteView head) {
  if (head.size() < 8) return false;
  const auto magic = head.read<std::uint32_t>(0, Endian::big);
  const auto count = head.read<std::uint32_t>(4, Endian::big);
  return (magic == universal_magic || magic == wide_universal_magic) && count > 0 &&
         count <= most_slices;
}

bool has_magic(ByteView head) {
  return is_image(head) || is_universal(head);
}

bool is_loadable(ByteView bytes) {
  if (!has_magic(bytes)) return false;
  try {
    return std::ranges::any_of(File(bytes).images(), &Image::is_loadable);
  } catch (const Error&) {
    return false;
  }
}

std::vector<Slice> slices_of(ByteView bytes) {
  if (is_universal(bytes)) return read_table(bytes);
  if (!is_image(bytes)) fail("it is not a Mach-O file");
  const auto cpu = bytes.read<std::uint32_t>(4);
  return {{cpu, bytes.read<std::uint32_t>(8), alignment_for(cpu), 0, bytes}};
}

Slice slice_for(Arch arch, ByteView bytes) {
  constexpr std::uint32_t any_x86 = 3, any_arm64 = 0;
  if (arch == Arch::aarch64) return {cpu::arm64, any_arm64, alignment_for(cpu::arm64), 0, bytes};
  return {cpu::x86_64, any_x86, alignment_for(cpu::x86_64), 0, bytes};
}

Bytes join_slices(const std::vector<Slice>& slices) {
  constexpr std::uint64_t row_size = 20;
  Bytes table;
  append(table, universal_magic, Endian::big);
  append(table, static_cast<std::uint32_t>(slices.size()), Endian::big);
  Bytes file(table.size() + slices.size() * row_size);
  for (const Slice& slice : slices) {
    file.resize(std::max(slice.offset, aligned(file.size(), std::uint64_t{1} << slice.alignment)));
    if (file.size() + slice.bytes.size() > std::numeric_limits<std::uint32_t>::max())
      fail("a universal file cannot be larger than 4 GB");
    for (const std::uint64_t field : std::initializer_list<std::uint64_t>{
             slice.cpu, slice.cpu_subtype, file.size(), slice.bytes.size(), slice.alignment}) {
      append(table, static_cast<std::uint32_t>(field), Endian::big);
    }
    append(file, slice.bytes);
  }
  std::ranges::copy(table, file.begin());
  return file;
}

File::File(ByteView bytes) {
  for (const Slice& slice : slices_of(bytes)) {
    if (is_image(slice.bytes)) images_.emplace_back(slice.bytes);
  }
}

const Image* File::image_for(Arch arch) const {
  const auto found = std::ranges::find(images_, arch, &Image::arch);
  return found == images_.end() ? nullptr : &*found;
}

std::string arch_name(Arch arch) {
  if (arch == Arch::aarch64) return "arm64";
  return arch == Arch::i686 ? "i386" : name_of(arch);
}

std::string arch_name(const Image& image) {
  const auto arch = image.arch();
  return arch ? arch_name(*arch) : fmt::format("processor {:#x}", image.cpu());
}

}  // namespace felloe::macho
