#include "binary/elf/file.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.hpp"
#include "binary/limit.hpp"

namespace felloe::elf {
namespace {

constexpr Limit section_limit{1'000'000, "sections"};
constexpr Limit segment_limit{1'000, "program headers"};
constexpr Limit dynamic_limit{10'000, "dynamic entries"};
constexpr Limit version_limit{10'000, "symbol versions"};
constexpr Limit search_path_limit{1'000'000, "bytes in a search path"};
constexpr std::uint64_t most_section_name_bytes = 1'000'000'000;
constexpr std::uint64_t highest_address = std::uint64_t{1} << 62;
// The kernel opens no longer path; the bound keeps many entries on one long string from adding up.
constexpr std::size_t longest_name = 4096;

std::string name_at(ByteView strings, std::uint64_t offset) {
  const std::string_view name = strings.c_string(offset);
  if (name.size() > longest_name) fail("malformed: a name has {} characters", name.size());
  return std::string(name);
}

std::string search_path_at(ByteView strings, std::uint64_t offset) {
  const std::string_view path = strings.c_string(offset);
  search_path_limit.check(path.size());
  return std::string(path);
}

}  // namespace

std::string_view Identity::architecture() const {
  struct Known {
    std::uint16_t machine;
    Encoding encoding;
    std::string_view name;
  };
  static constexpr std::array<Known, 9> known{{
      {62, {true, Endian::little}, "x86_64"},
      {3, {false, Endian::little}, "i686"},
      {183, {true, Endian::little}, "aarch64"},
      {40, {false, Endian::little}, "armv7l"},
      {21, {true, Endian::little}, "ppc64le"},
      {21, {true, Endian::big}, "ppc64"},
      {22, {true, Endian::big}, "s390x"},
      {243, {true, Endian::little}, "riscv64"},
      {258, {true, Endian::little}, "loongarch64"},
  }};
  if (os_abi != 0 && os_abi != 3) return {};  // neither System V nor GNU
  const bool eabi5 = header.flags >> 24 == 5;
  const bool soft_float = (header.flags & 0x200) != 0;
  for (const Known& entry : known) {
    if (entry.machine != header.machine || entry.encoding != encoding) continue;
    return entry.name == "armv7l" && (!eabi5 || soft_float) ? "" : entry.name;
  }
  return {};
}

bool has_magic(ByteView start) {
  return start.text().starts_with("\177ELF");
}

std::optional<Identity> identify(ByteView start) {
  if (!has_magic(start) || start.size() < identification_size) return std::nullopt;
  const auto width = start.read<std::uint8_t>(4);
  const auto order = start.read<std::uint8_t>(5);
  if (width < 1 || width > 2 || order < 1 || order > 2) return std::nullopt;
  const Encoding encoding{width == 2, order == 1 ? Endian::little : Endian::big};
  if (start.size() < encoding.header_size()) return std::nullopt;
  return Identity{encoding, start.read<std::uint8_t>(7),
                  decode<Header>(start.from(identification_size), encoding)};
}

File::File(Image image) : image_(std::move(image)) {
  const auto found = identify(image_.sub(0, std::min<std::uint64_t>(identity_size, image_.size())));
  if (!found) fail("the ELF header is cut short or malformed");
  identity_ = *found;
  try {
    read_sections();
  } catch (const Error&) {
    sections_.clear();
  }
  if (!identity_.linked()) return;
  read_segments();
  if (is_debug_file()) return;
  check_segments();
  read_dynamic();
  read_linking();
  loadable_ = true;
}

void File::read_sections() {
  const std::uint64_t size = encoding().section_size();
  if (header().sections_offset == 0 || header().section_size != size) return;
  // Counts past 16 bits are kept in the first record.
  const auto first = decode<Section>(image_.sub(header().sections_offset, size), encoding());
  const std::uint64_t count = header().section_count != 0 ? header().section_count : first.size;
  names_index_ = header().names_index != 0xffff ? header().names_index : first.link;
  if (count > image_.size() / size || names_index_ == 0 || names_index_ >= count) return;
  section_limit.check(count);
  const ByteView table = image_.sub(header().sections_offset, count * size);
  for (std::uint64_t i = 0; i < count; ++i) {
    sections_.push_back(decode<Section>(table.from(i * size), encoding()));
  }
  const ByteView names = image_.sub(sections_[names_index_].offset, sections_[names_index_].size);
  NameBudget budget(most_section_name_bytes);
  for (Section& section : sections_) {
    section.name = budget.spend(names.c_string(section.name_offset));
    const bool has_bytes = section.type != 0 && section.type != sht::nobits;
    if (has_bytes && !image_.contains(section.offset, section.size)) fail("past the end");
  }
}

void File::read_segments() {
  const std::uint64_t size = encoding().segment_size();
  if (header().segment_count == 0 || header().segment_size != size) {
    fail("malformed: there are no usable program headers");
  }
  segment_limit.check(header().segment_count);
  const ByteView table = image_.sub(header().segments_offset, header().segment_count * size);
  for (std::uint64_t offset = 0; offset < table.size(); offset += size) {
    segments_.push_back(decode<Segment>(table.from(offset), encoding()));
  }
}

// Such a file keeps the program headers of its binary, but none of the bytes that they describe.
bool File::is_debug_file() const {
  const Segment* table = segment(pt::dynamic);
  if (table != nullptr && table->file_size == 0) return true;
  return std::ranges::any_of(sections_, [](const Section& section) {
    return section.type == sht::nobits && (section.name == ".dynamic" || section.name == ".text");
  });
}

void File::check_segments() const {
  if (segment(pt::load) == nullptr) fail("malformed: there is no loadable segment");
  std::uint64_t previous = 0;
  for (const Segment& load : segments_) {
    if (load.type != pt::load) continue;
    if (load.file_size != 0 && !image_.contains(load.offset, load.file_size)) {
      fail("cut short: a segment of {} bytes at offset {} passes the end of the file, at {}",
           load.file_size, load.offset, image_.size());
    }
    if (load.file_size > load.memory_size || load.memory_size > highest_address ||
        load.address > highest_address || load.address < previous) {
      fail("malformed: the segment at address {:#x} has an impossible place or size", load.address);
    }
    if (load.align > 1 && !std::has_single_bit(load.align)) {
      fail("malformed: the segment at address {:#x} is aligned to {}", load.address, load.align);
    }
    previous = load.address;
  }
}

void File::read_dynamic() {
  const Segment* place = segment(pt::dynamic);
  if (place == nullptr) return;
  const ByteView table = loaded(place->address, place->file_size);
  // `ld --spare-dynamic-tags=0` writes no DT_NULL, and the loader runs on until it meets a zero.
  const std::uint64_t size = encoding().dynamic_size();
  for (std::uint64_t offset = 0; table.contains(offset, size); offset += size) {
    const auto entry = decode<DynamicEntry>(table.from(offset), encoding());
    if (entry.tag == dt::null) break;
    dynamic_.push_back(entry);
    dynamic_limit.check(dynamic_.size());
  }
  if (const auto address = dynamic_value(dt::strtab)) {
    strings_ = loaded(*address, dynamic_value(dt::strsz).value_or(0));
  }
}

void File::read_linking() {
  if (const Segment* place = segment(pt::interp)) {
    linking_.interpreter = name_at(image_.sub(place->offset, place->file_size), 0);
  }
  if (const auto at = dynamic_value(dt::soname)) linking_.soname = name_at(strings_, *at);
  if (const auto at = dynamic_value(dt::rpath)) linking_.rpath = search_path_at(strings_, *at);
  if (const auto at = dynamic_value(dt::runpath)) linking_.runpath = search_path_at(strings_, *at);
  for (const auto& [tag, value] : dynamic_) {
    if (tag != dt::needed && tag != dt::filter && tag != dt::auxiliary) continue;
    linking_.needed.push_back(name_at(strings_, value));
    if (tag == dt::auxiliary) linking_.optional.push_back(linking_.needed.back());
  }
  for (const NeedTable::Entry& entry : need_table().entries) {
    VersionNeed need{name_at(strings_, entry.record.file_offset), {}};
    for (const NeededVersionRecord& version : entry.versions) {
      need.versions.push_back({name_at(strings_, version.name_offset),
                               static_cast<std::uint16_t>(version.index & 0x7fff),
                               (version.flags & 2) != 0});
    }
    linking_.version_needs.push_back(std::move(need));
  }
}

// The loader follows the links and ignores the counts.
NeedTable File::need_table() const {
  NeedTable table;
  const auto start = dynamic_value(dt::verneed);
  if (!start) return table;
  std::size_t count = 0;
  const auto record_at = [&](std::uint64_t address) {
    version_limit.check(++count);
    table.extent = std::max(table.extent, address - *start + need_record_size);
    return loaded(address, need_record_size);
  };
  for (std::uint64_t address = *start;; address += table.entries.back().record.next) {
    NeedTable::Entry& entry = table.entries.emplace_back();
    entry.record = decode<NeedRecord>(record_at(address), encoding());
    entry.offset = offset_of(address, need_record_size);
    if (entry.record.version != 1) fail("malformed: the version needs are of an unknown kind");
    for (std::uint64_t at = address + entry.record.first;; at += entry.versions.back().next) {
      entry.versions.push_back(decode<NeededVersionRecord>(record_at(at), encoding()));
      if (entry.versions.back().next == 0) break;
    }
    if (entry.record.next == 0) return table;
  }
}

std::vector<DefinedVersion> File::defined_versions() const {
  std::vector<DefinedVersion> versions;
  NameBudget budget(version_limit.most * longest_name);
  const Endian endian = encoding().endian;
  for (auto address = dynamic_value(dt::verdef); address;) {
    version_limit.check(versions.size() + 1);
    const ByteView record = loaded(*address, 20);
    const ByteView name = loaded(*address + record.read<std::uint32_t>(12, endian), 4);
    versions.push_back(
        {budget.spend(strings_.c_string(name.read<std::uint32_t>(0, endian))),
         static_cast<std::uint16_t>(record.read<std::uint16_t>(4, endian) & 0x7fff)});
    const auto next = record.read<std::uint32_t>(16, endian);
    if (next == 0) break;
    *address += next;
  }
  return versions;
}

const Segment* File::segment(std::uint32_t type) const {
  const auto found = std::ranges::find(segments_.rbegin(), segments_.rend(), type, &Segment::type);
  return found == segments_.rend() ? nullptr : &*found;
}

std::optional<ByteView> File::section_bytes(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  if (found == sections_.end() || found->type == 0 || found->type == sht::nobits) {
    return std::nullopt;
  }
  return image_.sub(found->offset, found->size);
}

std::optional<std::uint64_t> File::dynamic_value(std::uint64_t tag) const {
  const auto found = std::ranges::find(dynamic_.rbegin(), dynamic_.rend(), tag, &DynamicEntry::tag);
  return found == dynamic_.rend() ? std::nullopt : std::optional(found->value);
}

std::uint64_t File::offset_of(std::uint64_t address, std::uint64_t count) const {
  for (auto load = segments_.rbegin(); load != segments_.rend(); ++load) {
    if (load->type != pt::load || address < load->address) continue;
    const std::uint64_t inside = address - load->address;
    if (inside <= load->file_size && count <= load->file_size - inside) {
      return load->offset + inside;
    }
  }
  fail("malformed: no segment holds the {} bytes at address {:#x}", count, address);
}

// Some libraries can also be run, as libc can; they have a soname and lack the mark of a PIE.
bool File::is_program() const {
  return header().type == et::exec || (dynamic_value(dt::flags_1).value_or(0) & df_1::pie) != 0 ||
         (linking_.interpreter && !linking_.soname);
}

bool File::has_read_only_dynamic() const {
  const Segment* table = segment(pt::dynamic);
  if (table == nullptr || identity_.architecture() == "riscv64") return false;
  if (is_program() && !linking_.interpreter) return false;  // it relocates itself
  return std::ranges::any_of(segments_, [&](const Segment& load) {
    return load.type == pt::load && (load.flags & pf::w) == 0 &&
           table->address - load.address < load.memory_size;
  });
}

bool File::wants_executable_stack() const {
  if (const Segment* stack = segment(pt::gnu_stack)) return (stack->flags & pf::x) != 0;
  const std::string_view name = identity_.architecture();
  return name == "x86_64" || name == "i686" || name == "armv7l" || name == "s390x";
}

}  // namespace felloe::elf
