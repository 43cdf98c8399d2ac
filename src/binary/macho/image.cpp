#include "binary/macho/image.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/hash.hpp"

namespace felloe::macho {
namespace {

// A name fills its 16 bytes, or ends at a NUL.
std::string fixed_name(ByteView bytes) {
  return std::string(bytes.text().substr(0, bytes.text().find('\0')));
}

Series series_of(std::uint32_t packed) {
  return {packed >> 16, (packed >> 8) & 0xff};
}

Section read_section(Cursor& in, bool is_wide) {
  constexpr std::uint32_t zero_fill = 0x1, large_zero_fill = 0xc, thread_zero_fill = 0x12;
  constexpr std::uint32_t instructions = 0x80000400;
  Section section{.name = fixed_name(in.take(16))};
  section.segment = fixed_name(in.take(16));
  read_address(in, is_wide);
  section.size = read_address(in, is_wide);
  section.offset = in.read<std::uint32_t>();
  in.take(12);  // the alignment and the relocations
  const auto flags = in.read<std::uint32_t>();
  in.take(is_wide ? 12 : 8);
  const std::uint32_t kind = flags & 0xff;
  section.is_in_file = section.offset != 0 && kind != zero_fill && kind != large_zero_fill &&
                       kind != thread_zero_fill;
  section.has_code = (flags & instructions) != 0;
  return section;
}

}  // namespace

bool LoadCommand::loads_library() const {
  return type == lc::load_library || type == lc::load_weak_library ||
         type == lc::reexport_library || type == lc::lazy_library || type == lc::upward_library;
}

std::string_view LoadCommand::path() const {
  const std::uint32_t start = field(8);
  if (start < (type == lc::rpath ? 12 : 24)) fail("a load command's path overlaps its fields");
  return bytes.c_string(start);
}

bool is_image(ByteView head) {
  if (head.size() < 4) return false;
  const auto magic = head.read<std::uint32_t>(0);
  return magic == magic_32 || magic == magic_64;
}

Image::Image(ByteView bytes) : bytes_(bytes) {
  if (!is_image(bytes)) fail("it is not a Mach-O file");
  const ByteView head = bytes.sub(0, commands_end());
  std::uint64_t offset = header_size();
  for (auto count = bytes.read<std::uint32_t>(16); count > 0; --count) {
    const auto size = head.read<std::uint32_t>(offset + 4);
    if (size < 8 || size % 4 != 0) fail("a load command has the size {}", size);
    commands_.push_back({head.read<std::uint32_t>(offset), offset, head.sub(offset, size)});
    read_command(commands_.back());
    offset += size;
  }
}

void Image::read_command(const LoadCommand& command) {
  if (command.loads_library()) {
    libraries_.push_back({.name = std::string(command.path()),
                          .is_weak = command.type == lc::load_weak_library,
                          .is_reexported = command.type == lc::reexport_library});
    return;
  }
  switch (command.type) {
    case lc::segment:
    case lc::wide_segment:
      read_segment(command);
      break;
    case lc::install_name:
      install_name_ = command.path();
      break;
    case lc::rpath:
      rpaths_.emplace_back(command.path());
      break;
    case lc::uuid:
      uuid_ = to_hex(command.bytes.sub(8, 16));
      break;
    case lc::minimum_macos:
      minimum_macos_ = series_of(command.field(8));
      break;
    case lc::build_version:
      // A library for both macOS and Mac Catalyst has two of these.
      has_build_version_ = true;
      if (command.field(8) == platform_macos) minimum_macos_ = series_of(command.field(12));
      break;
    default:
      break;
  }
}

void Image::read_segment(const LoadCommand& command) {
  constexpr std::uint32_t write_and_execute = 0x6;
  if ((command.type == lc::wide_segment) != is_wide()) fail("a segment has the wrong word size");
  Cursor in(command.bytes.from(8));
  Segment segment{.name = fixed_name(in.take(16))};
  read_address(in, is_wide());
  segment.memory_size = read_address(in, is_wide());
  segment.offset = read_address(in, is_wide());
  segment.file_size = read_address(in, is_wide());
  in.take(4);  // the most access that it may later be given
  segment.is_writable_code = (in.read<std::uint32_t>() & write_and_execute) == write_and_execute;
  if (!bytes_.contains(segment.offset, segment.file_size))
    fail("the segment {} lies beyond the end of the file, which may be cut short", segment.name);
  segments_.push_back(segment);
  auto count = in.read<std::uint32_t>();
  in.take(4);
  for (; count > 0; --count) {
    Section section = read_section(in, is_wide());
    // Split debug information lists the sections of its binary, and has none of their bytes.
    if (!bytes_.contains(section.offset, section.size)) section.is_in_file = false;
    sections_.push_back(std::move(section));
  }
}

std::optional<Arch> Image::arch() const {
  constexpr std::uint32_t arm64e = 2, haswell = 8;
  const std::uint32_t subtype = bytes_.read<std::uint32_t>(8) & 0xffffff;
  if (cpu() == cpu::arm64 && subtype != arm64e) return Arch::aarch64;
  if (cpu() == cpu::x86_64 && subtype != haswell) return Arch::x86_64;
  if (cpu() == cpu::x86) return Arch::i686;
  return std::nullopt;
}

bool Image::is_loadable() const {
  return is_program() || type() == file_type::library || type() == file_type::bundle;
}

const LoadCommand* Image::find(std::uint32_t command_type) const {
  const auto found = std::ranges::find(commands_, command_type, &LoadCommand::type);
  return found == commands_.end() ? nullptr : &*found;
}

}  // namespace felloe::macho
