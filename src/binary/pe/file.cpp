#include "binary/pe/file.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "binary/limit.hpp"

namespace felloe::pe {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

constexpr uint64_t header_pointer = 0x3c;
constexpr Limit import_limit{4096, "imported DLLs"};
constexpr std::size_t longest_name = 1024;

// "/4" stands for a name in the string table, which follows the symbols.
std::string section_name(ByteView bytes, const Header& header, uint64_t at) {
  std::string_view name = bytes.sub(at, 8).text();
  name = name.substr(0, name.find('\0'));
  if (!name.starts_with('/')) return std::string(name);
  const auto index = parse_number(name.substr(1));
  const uint64_t strings =
      header.symbol_table + uint64_t{18} * bytes.read<uint32_t>(header.coff + 12);
  if (index && header.symbol_table != 0 && bytes.contains(strings + *index, 1)) {
    name = bytes.from(strings + *index).text().substr(0, longest_name);
  }
  return std::string(name.substr(0, name.find('\0')));
}

}  // namespace

bool has_magic(ByteView head) {
  return head.text().starts_with("MZ");
}

bool is_image(ByteView bytes) {
  if (!has_magic(bytes) || !bytes.contains(header_pointer, 4)) return false;
  const auto at = bytes.read<uint32_t>(header_pointer);
  return bytes.contains(at, 4) && bytes.read<uint32_t>(at) == 0x4550;
}

std::string Version::text() const {
  return fmt::format("{}.{}", major, minor);
}

File::File(ByteView bytes) : bytes_(bytes) {
  if (!is_image(bytes)) fail("it has no PE header");
  within("its PE header is malformed", [&] { read_header(); });
  read_sections();
  within("its imports are malformed", [&] { read_imports(); });
}

void File::read_header() {
  Header& h = header_;
  h.coff = uint64_t{bytes_.read<uint32_t>(header_pointer)} + 4;
  h.optional = h.coff + 20;
  h.machine = bytes_.read<uint16_t>(h.coff);
  h.timestamp = bytes_.read<uint32_t>(h.coff + 4);
  h.symbol_table = bytes_.read<uint32_t>(h.coff + 8);
  h.characteristics = bytes_.read<uint16_t>(h.coff + 18);
  const ByteView optional = bytes_.sub(h.optional, bytes_.read<uint16_t>(h.coff + 16));
  const auto magic = optional.read<uint16_t>(0);
  if (magic != 0x10b && magic != 0x20b) fail("{:#x} is neither PE32 nor PE32+", magic);
  h.wide = magic == 0x20b;
  h.linker = {optional.read<std::uint8_t>(2), optional.read<std::uint8_t>(3)};
  h.entry_point = optional.read<uint32_t>(16);
  h.image_base = h.wide ? optional.read<uint64_t>(24) : optional.read<uint32_t>(28);
  h.section_alignment = optional.read<uint32_t>(32);
  h.file_alignment = optional.read<uint32_t>(36);
  h.image_size = optional.read<uint32_t>(56);
  h.headers_size = optional.read<uint32_t>(60);
  h.checksum = optional.read<uint32_t>(64);
  h.subsystem = optional.read<uint16_t>(68);
  h.dll_characteristics = optional.read<uint16_t>(70);
  const uint64_t first = h.wide ? 112 : 96;
  table_count_ = optional.read<uint32_t>(first - 4);
  table_count_ = std::min<uint64_t>(table_count_, (optional.size() - first) / 8);
  tables_ = h.optional + first;
  const auto sound = [](uint32_t step) { return step != 0 && (step & (step - 1)) == 0; };
  if (!sound(h.section_alignment) || !sound(h.file_alignment) || h.file_alignment > 0x10000) {
    fail("an alignment is no power of two, or too large");
  }
}

void File::read_sections() {
  const unsigned count = bytes_.read<uint16_t>(header_.coff + 2);
  uint64_t at = header_.optional + bytes_.read<uint16_t>(header_.coff + 16);
  if (!bytes_.contains(at, count * Section::header_size)) fail("its section table is cut short");
  for (unsigned i = 0; i < count; ++i, at += Section::header_size) {
    Section section{section_name(bytes_, header_, at),
                    bytes_.read<uint32_t>(at + 8),
                    bytes_.read<uint32_t>(at + 12),
                    bytes_.read<uint32_t>(at + 16),
                    bytes_.read<uint32_t>(at + 20),
                    bytes_.read<uint32_t>(at + 36),
                    at};
    if (section.offset == 0 || section.file_size == 0) section.offset = section.file_size = 0;
    if (!bytes_.contains(section.offset, section.file_size)) {
      fail("it is cut short inside the section {}", section.name);
    }
    if (i > 0 && section.address < uint64_t{sections_.back().address} + sections_.back().extent()) {
      fail("the section {} overlaps the one before it", section.name);
    }
    sections_.push_back(std::move(section));
  }
}

// As the loader does, this goes by the empty last entry and not by the table's size.
void File::read_imports() {
  const auto add = [&](Import import, uint64_t name) {
    const std::string_view text = at(name - import.bias).c_string(0);
    if (text.empty() || text.size() > longest_name) fail("a DLL has no usable name");
    import.name = text;
    imports_.push_back(std::move(import));
    import_limit.check(imports_.size());
  };
  for (uint64_t address = table(Table::imports).address; address != 0; address += 20) {
    const ByteView entry = at(address);
    const auto lookup = entry.read<uint32_t>(0);
    const auto name = entry.read<uint32_t>(12);
    const auto slots = entry.read<uint32_t>(16);
    if (name == 0 || slots == 0) break;
    add({.descriptor = offset_of(address), .symbols = lookup != 0 ? lookup : slots}, name);
  }
  const Range delayed = table(Table::delay_imports);
  for (uint64_t done = 0; !delayed.empty() && done + 32 <= delayed.size; done += 32) {
    const ByteView entry = at(delayed.address + done);
    const auto name = entry.read<uint32_t>(4);
    if (name == 0) break;
    const bool absolute = (entry.read<uint32_t>(0) & 1) == 0 && name >= header_.image_base;
    const uint64_t bias = absolute ? header_.image_base : 0;
    add({.delayed = true,
         .descriptor = offset_of(delayed.address + done),
         .symbols = static_cast<uint32_t>(entry.read<uint32_t>(16) - bias),
         .bias = bias},
        name);
  }
}

std::string_view File::platform() const {
  if (header_.machine == 0x8664) return "win_amd64";
  if (header_.machine == 0xaa64) return "win_arm64";
  return header_.machine == 0x14c ? "win32" : "";
}

bool File::is_pure_managed() const {
  const Range runtime = table(Table::managed);
  return !runtime.empty() && (at(runtime.address).read<uint32_t>(16) & 1) != 0;
}

std::optional<uint64_t> File::table_entry(Table which) const {
  const auto index = static_cast<uint64_t>(which);
  return index < table_count_ ? std::optional(tables_ + index * 8) : std::nullopt;
}

Range File::table(Table which) const {
  const auto entry = table_entry(which);
  return entry ? Range{bytes_.read<uint32_t>(*entry), bytes_.read<uint32_t>(*entry + 4)} : Range{};
}

const Section* File::section_at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(sections_, address, {}, &Section::address);
  if (after == sections_.begin()) return nullptr;
  const Section& section = *std::prev(after);
  const bool inside = address - section.address < std::max(section.extent(), section.file_size);
  return inside ? &section : nullptr;
}

ByteView File::at(uint64_t address) const {
  const Section* section = section_at(address);
  if (section != nullptr && address - section->address < section->file_size) {
    return bytes_.sub(section->offset, section->file_size).from(address - section->address);
  }
  if (section == nullptr && address < header_.headers_size) return bytes_.from(address);
  fail("the address {:#x} is not in the file", address);
}

uint64_t File::offset_of(uint64_t address) const {
  return at(address).data() - bytes_.data();
}

ByteView File::content(const Section& section) const {
  return bytes_.sub(section.offset, std::min(section.file_size, section.extent()));
}

uint64_t File::sections_end() const {
  uint64_t end = std::min<uint64_t>(header_.headers_size, bytes_.size());
  for (const Section& section : sections_) {
    end = std::max(end, uint64_t{section.offset} + section.file_size);
  }
  return end;
}

ByteView File::certificates() const {
  const Range range = table(Table::certificates);
  const bool there = range.address >= sections_end() && bytes_.contains(range.address, range.size);
  return there ? bytes_.sub(range.address, range.size) : ByteView();
}

}  // namespace felloe::pe
