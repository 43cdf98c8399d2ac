#include "binary/dwarf/source_files.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/paged.hpp"
#include "binary/expand.hpp"
#include "binary/limit.hpp"

namespace felloe::dwarf {
namespace {

constexpr std::uint64_t compressed_flag = 0x800;
constexpr std::uint64_t largest_section = 16'000'000'000;
constexpr Limit unit_limit{1'000'000, "compile units"};
constexpr Limit path_limit{1'000'000, "paths in a line table"};
constexpr std::uint64_t most_name_bytes = 200'000'000;
constexpr std::uint64_t compile_unit_tag = 0x11, skeleton_unit_tag = 0x4a;
constexpr std::uint64_t name_attribute = 0x03, producer_attribute = 0x25, offsets_attribute = 0x72;
constexpr std::uint64_t lines_attribute = 0x10, folder_attribute = 0x1b;
constexpr std::uint64_t implicit_form = 0x21;

ByteView debug_section(const elf::File& file, std::string_view name, Scratch& scratch) {
  const auto bytes = file.section_bytes(name);
  if (!bytes) return {};
  if ((std::ranges::find(file.sections(), name, &elf::Section::name)->flags & compressed_flag) ==
      0) {
    return *bytes;
  }
  const auto [wide, endian] = file.encoding();
  const std::uint64_t size =
      wide ? bytes->read<std::uint64_t>(8, endian) : bytes->read<std::uint32_t>(4, endian);
  if (size > largest_section) fail("{} claims to unpack to {}", name, format_size(size));
  Scratch::Region region = scratch.reserve(size);
  const Codec codec = bytes->read<std::uint32_t>(0, endian) == 2 ? Codec::zstd : Codec::zlib;
  if (!expand(codec, bytes->from(wide ? 24 : 12), size,
              [&](ByteView piece) { region.append(piece); })) {
    fail("{} cannot be decompressed", name);
  }
  return region.view().bytes;
}

struct Sections {
  Endian endian = Endian::little;
  ByteView info, abbreviations, strings, line_strings, string_offsets, lines;
};

// Signed numbers are only ever skipped, and take as many bytes.
std::uint64_t read_leb(Cursor& in) {
  std::uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    const std::uint64_t byte = in.read<std::uint8_t>();
    if (shift < 64) value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
}

std::uint64_t read_number(Cursor& in, std::size_t size, Endian endian) {
  const ByteView bytes = in.take(size);
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < size; ++i) {
    value = value << 8 | bytes.data()[endian == Endian::big ? i : size - 1 - i];
  }
  return value;
}

class UnitReader {
 public:
  UnitReader(const Sections& sections, ByteView unit, std::size_t offset_size)
      : sections_(sections), unit_(unit), in_(unit, sections.endian), offset_size_(offset_size) {}

  // Nothing for a unit of types, or one that others import.
  std::optional<CompileUnit> read() {
    version_ = in_.read<std::uint16_t>();
    if (version_ < 2 || version_ > 5) fail("a unit has DWARF version {}", version_);
    const unsigned type = version_ == 5 ? in_.read<std::uint8_t>() : 1;
    if (type != 1 && type != 4) return std::nullopt;
    if (version_ == 5) address_size_ = in_.read<std::uint8_t>();
    Cursor layout(sections_.abbreviations.from(number(offset_size_)));
    if (version_ < 5) address_size_ = in_.read<std::uint8_t>();
    if (type == 4) in_.take(8);  // the id of the split unit
    const std::uint64_t code = read_leb(in_);
    if (code == 0) return std::nullopt;
    const std::uint64_t tag = find_layout(layout, code);
    if (tag != compile_unit_tag && tag != skeleton_unit_tag) return std::nullopt;

    Value name;
    Value producer;
    Value folder;
    std::uint64_t offsets = 0;
    for_each_attribute(layout, [&](std::uint64_t attribute, std::uint64_t form) {
      const Value value = read_value(form);
      if (attribute == name_attribute) name = value;
      if (attribute == producer_attribute) producer = value;
      if (attribute == offsets_attribute) offsets = value.number;
      if (attribute == lines_attribute) lines_ = value.number;
      if (attribute == folder_attribute) folder = value;
    });
    folder_ = text_of(folder, offsets);
    return CompileUnit{version_, text_of(name, offsets), text_of(producer, offsets)};
  }

  // After read(): adds the files in the header of the unit's line table.
  void list_sources(std::set<std::string>& files, NameBudget& budget) {
    if (!lines_) return;
    unit_ = sections_.lines.from(*lines_);
    in_ = Cursor(unit_, sections_.endian);
    offset_size_ = number(4) == 0xffffffff ? 8 : 4;
    if (offset_size_ == 8) in_.take(8);
    version_ = number(2);
    in_.take((version_ >= 5 ? 2 : 0) + offset_size_ + (version_ >= 4 ? 5 : 4));
    in_.take(number(1) - 1);  // the lengths of the standard opcodes
    const auto below = [](const std::string& folder, const std::string& path) {
      return path.starts_with('/') || folder.empty() ? path : folder + "/" + path;
    };
    Strings folders(version_ >= 5 ? 0 : 1);
    for (const auto& [name, index] : read_paths(0)) folders.push_back(name);
    for (const auto& [name, index] : read_paths(3)) {
      if (index >= folders.size()) continue;
      const auto [file, added] = files.insert(below(folder_, below(folders[index], name)));
      if (added) budget.spend(*file);
    }
  }

 private:
  // A table of folders or files, as names and folder numbers. Before DWARF 5 each name is followed
  // by `numbers` numbers; since then the table lists its own columns.
  std::vector<std::pair<std::string, std::uint64_t>> read_paths(unsigned numbers) {
    constexpr std::uint64_t path_column = 1, folder_column = 2, string_form = 0x08, leb_form = 0x0f;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> columns;
    std::uint64_t count = -1;
    if (version_ >= 5) {
      columns.resize(number(1));
      for (auto& column : columns) column = {read_leb(in_), read_leb(in_)};
      count = read_leb(in_);
      if (count > in_.remaining()) fail("a line table lists {} paths", count);
    } else {
      columns.emplace_back(path_column, string_form);
      for (unsigned i = 0; i < numbers; ++i) columns.emplace_back(folder_column + i, leb_form);
    }
    std::vector<std::pair<std::string, std::uint64_t>> paths;
    NameBudget budget(most_name_bytes);
    while (paths.size() < count) {
      if (version_ < 5 && unit_.read<std::uint8_t>(in_.offset()) == 0) {
        in_.take(1);
        break;
      }
      auto& [name, folder] = paths.emplace_back();
      path_limit.check(paths.size());
      for (const auto& [column, form] : columns) {
        const Value value = read_value(form);
        if (column == path_column) name = budget.spend(value.text).substr(0, 4096);
        if (column == folder_column) folder = value.number;
      }
    }
    return paths;
  }

  struct Value {
    std::uint64_t number = 0;
    std::string_view text;
    bool is_string_index = false;
  };

  template <typename Visit>
  static void for_each_attribute(Cursor& layout, Visit visit) {
    for (;;) {
      const std::uint64_t attribute = read_leb(layout);
      const std::uint64_t form = read_leb(layout);
      if (form == 0) return;
      if (form == implicit_form) read_leb(layout);
      visit(attribute, form);
    }
  }

  // Leaves `layout` at the attributes of the abbreviation, and returns its tag.
  static std::uint64_t find_layout(Cursor& layout, std::uint64_t code) {
    constexpr unsigned most_abbreviations = 100'000;
    for (unsigned i = 0; i < most_abbreviations; ++i) {
      const std::uint64_t next = read_leb(layout);
      if (next == 0) break;
      const std::uint64_t tag = read_leb(layout);
      layout.take(1);  // whether it has children
      if (next == code) return tag;
      for_each_attribute(layout, [](auto, auto) {});
    }
    fail("a unit's abbreviation is missing");
  }

  std::uint64_t number(std::size_t size) { return read_number(in_, size, sections_.endian); }

  Value skip(std::uint64_t size) { return {in_.take(size).size()}; }

  // The forms go by their numbers in section 7.5.6 of DWARF 5; 0x1f01 and above are GNU's.
  Value read_value(std::uint64_t form) {
    while (form == 0x16) form = read_leb(in_);
    switch (form) {
      // clang-format off
      case 0x19: case implicit_form: return {};
      case 0x0b: case 0x0c: case 0x11: return {number(1)};
      case 0x05: case 0x12: return {number(2)};
      case 0x06: case 0x13: case 0x1c: return {number(4)};
      case 0x07: case 0x14: case 0x20: case 0x24: return {number(8)};
      case 0x1e: return skip(16);
      case 0x01: return skip(address_size_);
      case 0x10: return skip(version_ == 2 ? address_size_ : offset_size_);
      case 0x17: case 0x1d: case 0x1f20: case 0x1f21: return {number(offset_size_)};
      case 0x0d: case 0x0f: case 0x15: case 0x1b: case 0x22: case 0x23: case 0x1f01: case 0x1f02:
        return {read_leb(in_)};
      case 0x29: case 0x2a: case 0x2b: case 0x2c: return skip(form - 0x28);
      case 0x0a: return skip(number(1));
      case 0x03: return skip(number(2));
      case 0x04: return skip(number(4));
      case 0x09: case 0x18: return skip(read_leb(in_));
      case 0x0e: return {0, sections_.strings.c_string(number(offset_size_))};
      case 0x1f: return {0, sections_.line_strings.c_string(number(offset_size_))};
      case 0x1a: return {read_leb(in_), {}, true};
      case 0x25: case 0x26: case 0x27: case 0x28: return {number(form - 0x24), {}, true};
      // clang-format on
      case 0x08: {
        const std::string_view text = unit_.c_string(in_.offset());
        return {in_.take(text.size() + 1).size(), text};
      }
      default:
        fail("a unit has the unknown form {:#x}", form);
    }
  }

  std::string text_of(const Value& value, std::uint64_t offsets) const {
    constexpr std::size_t longest = 16 << 10;
    if (!value.is_string_index) return std::string(value.text.substr(0, longest));
    Cursor entry(sections_.string_offsets.from(offsets).from(value.number * offset_size_));
    const std::uint64_t offset = read_number(entry, offset_size_, sections_.endian);
    return std::string(sections_.strings.c_string(offset).substr(0, longest));
  }

  const Sections& sections_;
  ByteView unit_;
  Cursor in_;
  std::size_t offset_size_;
  std::size_t address_size_ = 0;
  unsigned version_ = 0;
  std::string folder_;
  std::optional<std::uint64_t> lines_;
};

// With `sources`, lists each unit's files there too.
std::vector<CompileUnit> read_units(const elf::File& file, std::set<std::string>* sources) {
  Scratch scratch;
  const auto section = [&](std::string_view name) { return debug_section(file, name, scratch); };
  const Sections sections{file.encoding().endian,
                          section(".debug_info"),
                          section(".debug_abbrev"),
                          section(".debug_str"),
                          section(".debug_line_str"),
                          section(".debug_str_offsets"),
                          sources != nullptr ? section(".debug_line") : ByteView()};
  std::vector<CompileUnit> units;
  NameBudget budget(most_name_bytes);
  for (Cursor in(sections.info, sections.endian); in.remaining() >= 4;) {
    std::uint64_t length = in.read<std::uint32_t>();
    const bool wide = length == 0xffffffff;
    if (wide) length = in.read<std::uint64_t>();
    if (length == 0) continue;
    UnitReader reader(sections, in.take(length), wide ? 8 : 4);
    if (auto unit = reader.read()) {
      budget.spend(unit->name);
      budget.spend(unit->producer);
      units.push_back(std::move(*unit));
      unit_limit.check(units.size());
    }
    if (sources != nullptr) reader.list_sources(*sources, budget);
  }
  return units;
}

}  // namespace

std::vector<CompileUnit> compile_units(const elf::File& file) {
  return read_units(file, nullptr);
}

Strings source_files(const elf::File& file) {
  std::set<std::string> sources;
  read_units(file, &sources);
  return {sources.begin(), sources.end()};
}

}  // namespace felloe::dwarf
