#include "binary/elf/notes.hpp"

#include <algorithm>
#include <bit>

#include "base/hash.hpp"

namespace felloe::elf {
namespace {

constexpr std::uint32_t build_id_note = 3, property_note = 5, x86_isa_needed = 0xc0008002;

constexpr std::size_t most_searched = 1'000'000;  // of each segment; linkers put these notes first

void add_gnu_notes(std::vector<ByteView>& found, ByteView notes, std::uint64_t declared_align,
                   Endian endian, std::uint32_t type) {
  const std::uint64_t align = declared_align == 8 ? 8 : 4;
  notes = notes.sub(0, std::min(notes.size(), most_searched));
  for (std::uint64_t at = 0; notes.contains(at, 12);) {
    const std::uint64_t name_size = notes.read<std::uint32_t>(at, endian);
    const std::uint64_t size = notes.read<std::uint32_t>(at + 4, endian);
    const std::uint64_t start = round_up(at + 12 + name_size, align);
    if (!notes.contains(start, size)) break;
    if (notes.read<std::uint32_t>(at + 8, endian) == type &&
        notes.sub(at + 12, name_size).text() == std::string_view("GNU\0", 4)) {
      found.push_back(notes.sub(start, size));
    }
    at = round_up(start + size, align);
  }
}

std::vector<ByteView> gnu_notes(const File& file, std::uint32_t type) {
  std::vector<ByteView> found;
  for (const Segment& segment : file.segments()) {
    if (segment.type != pt::note && segment.type != pt::gnu_property) continue;
    if (!file.image().contains(segment.offset, segment.file_size)) continue;
    add_gnu_notes(found, file.image().sub(segment.offset, segment.file_size), segment.align,
                  file.encoding().endian, type);
  }
  return found;
}

}  // namespace

std::string build_id(const File& file) {
  std::vector<ByteView> notes = gnu_notes(file, build_id_note);
  // One that was added after the link is in no segment.
  add_gnu_notes(notes, file.section_bytes(".note.gnu.build-id").value_or(ByteView()), 4,
                file.encoding().endian, build_id_note);
  return notes.empty() ? "" : to_hex(notes.front());
}

unsigned x86_level(const File& file) {
  if (file.identity().architecture() != "x86_64") return 1;
  std::uint32_t levels = 1;
  for (const ByteView note : gnu_notes(file, property_note)) {
    for (std::uint64_t at = 0; note.contains(at, 12);) {
      if (note.read<std::uint32_t>(at) == x86_isa_needed)
        levels |= note.read<std::uint32_t>(at + 8);
      at += 8 + round_up(note.read<std::uint32_t>(at + 4), 8);
    }
  }
  return std::bit_width(levels & 0xf);
}

Strings comments(const File& file) {
  const std::string_view text = file.section_bytes(".comment").value_or(ByteView()).text();
  Strings lines;
  for (const std::string& line : split(text.substr(0, 2000), std::string(1, '\0'))) {
    if (!line.empty() && !has(lines, line)) lines.push_back(line);
  }
  return lines;
}

}  // namespace felloe::elf
