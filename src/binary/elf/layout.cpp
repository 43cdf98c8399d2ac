#include "binary/elf/layout.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.hpp"

namespace felloe::elf {
namespace {

constexpr std::uint64_t smallest_page = 4096, largest_page = 65536;
constexpr std::uint64_t most_program_padding = 4 << 20;

// The sections that only a dynamic entry points at, and which can therefore move.
constexpr std::array<std::pair<std::uint32_t, std::uint64_t>, 7> movable_tables{{
    {sht::strtab, dt::strtab},
    {sht::hash, dt::hash},
    {sht::gnu_hash, dt::gnu_hash},
    {sht::dynsym, dt::symtab},
    {sht::versym, dt::versym},
    {sht::verdef, dt::verdef},
    {sht::verneed, dt::verneed},
}};

struct Range {
  std::uint64_t offset = 0, size = 0;

  std::uint64_t end() const { return offset + size; }
  bool overlaps(Range other) const {
    return size != 0 && other.size != 0 && offset < other.end() && other.offset < end();
  }
  bool covers(Range other) const { return offset <= other.offset && other.end() <= end(); }
};

// Bytes that go to the new segment, with every section and segment that lies within them.
struct Block {
  Range from;
  std::uint64_t align = 1;
  Bytes content;          // may be longer than `from`
  std::uint64_t tag = 0;  // the dynamic entry that points at it
  std::uint64_t to = 0;   // its new offset
};

Range range_of(const Section& section) {
  return {section.offset, section.type == sht::nobits || section.type == 0 ? 0 : section.size};
}

Range range_of(const Segment& segment) {
  return {segment.offset, segment.file_size};
}

class Layout {
 public:
  Layout(const File& file, Draft draft)
      : file_(file), encoding_(file.encoding()), header_(file.header()), draft_(std::move(draft)) {}

  Edit finish() {
    choose_blocks();
    if (blocks_.empty() && draft_.segments.size() == file_.segments().size()) {
      write_in_place();
    } else {
      move_table_ = !make_room_for_table();
      append_segment();
    }
    return {draft_.bytes.patches(), std::move(tail_)};
  }

 private:
  Range dynamic_range() const {
    const Segment* place = file_.segment(pt::dynamic);
    if (place == nullptr) return {};
    return {file_.offset_of(place->address, place->file_size), place->file_size};
  }

  Block block_of(Range from, std::uint64_t align, std::uint64_t tag = 0) const {
    const std::uint64_t sane = std::has_single_bit(align) && align <= smallest_page ? align : 8;
    return {from, sane, draft_.bytes.read(from.offset, from.size), tag};
  }

  Block strings_block() const {
    const auto address = file_.dynamic_value(dt::strtab);
    if (!address) fail("there is no dynamic string table to add to");
    const std::uint64_t size = file_.strings().size();
    Block block = block_of({file_.offset_of(*address, size), size}, 1, dt::strtab);
    append(block.content, draft_.more_strings);
    return block;
  }

  // The table that lies right behind `range`, or right before it, if it can move.
  std::optional<Block> table_beside(Range range, bool behind) const {
    constexpr std::uint64_t most_padding = 7;
    for (const Section& section : draft_.sections) {
      const Range other = range_of(section);
      const std::uint64_t gap = behind ? other.offset - range.end() : range.offset - other.end();
      if (other.size == 0 || gap > most_padding) continue;
      if (auto block = block_around(section); block && block->tag != 0) return block;
    }
    return std::nullopt;
  }

  // The strings of a C++ library can take megabytes, and a copy would leave as much unused. So the
  // small tables beside them move instead, and the strings grow into their place.
  bool grow_in_place(Block& strings, bool behind) {
    std::vector<Block> tables;
    Range room = strings.from;
    while (room.size < strings.content.size()) {
      auto table = table_beside(room, behind);
      if (!table) return false;
      const std::uint64_t start = std::min(room.offset, table->from.offset);
      room = {start, std::max(room.end(), table->from.end()) - start};
      tables.push_back(std::move(*table));
    }
    if (room.size - strings.from.size > std::max(strings.from.size, smallest_page)) return false;
    const std::uint64_t headers_end =
        header_.segments_offset + (draft_.segments.size() + 1) * encoding_.segment_size();
    if (room.overlaps({0, headers_end}) && header_.segments_offset == encoding_.header_size())
      return false;
    const auto load = std::ranges::find_if(file_.segments(), [&](const Segment& segment) {
      return segment.type == pt::load && range_of(segment).covers(room);
    });
    if (load == file_.segments().end()) return false;

    blocks_ = std::move(tables);
    strings.content.resize(room.size);
    strings.to = room.offset;
    grown_address_ = load->address + (room.offset - load->offset);
    grown_strings_ = std::move(strings);
    return true;
  }

  void write_grown_strings(const Block& strings) {
    draft_.bytes.write(strings.to, strings.content);
    for (Section& section : draft_.sections) {
      if (section.type != sht::strtab || section.offset != strings.from.offset) continue;
      section.offset = strings.to;
      section.address = grown_address_;
      section.size = strings.content.size();
    }
    for (DynamicEntry& entry : draft_.dynamic) {
      if (entry.tag == dt::strtab) entry.value = grown_address_;
      if (entry.tag == dt::strsz) entry.value = strings.content.size();
    }
  }

  void choose_blocks() {
    const std::uint64_t needed = (draft_.dynamic.size() + 1) * encoding_.dynamic_size();
    move_dynamic_ =
        !draft_.dynamic.empty() && (draft_.move_dynamic || needed > dynamic_range().size);
    if (!draft_.more_strings.empty()) {
      Block strings = strings_block();
      if (!grow_in_place(strings, true) && !grow_in_place(strings, false))
        blocks_.push_back(std::move(strings));
    }
    if (move_dynamic_) {
      const std::uint64_t size = std::max(needed, dynamic_range().size);
      blocks_.push_back({dynamic_range(), encoding_.word_size(), Bytes(size)});
    }
    if (draft_.interpreter) {
      Block& block = blocks_.emplace_back(Block{range_of(*file_.segment(pt::interp))});
      append(block.content, ByteView(*draft_.interpreter + '\0'));
    }
  }

  // The block that would take `section` out of the table's way, if it can move.
  std::optional<Block> block_around(const Section& section) const {
    if ((section.flags & shf::alloc) == 0) return std::nullopt;
    for (const auto& [type, tag] : movable_tables) {
      if (section.type == type && file_.dynamic_value(tag) == section.address) {
        return block_of(range_of(section), section.align, tag);
      }
    }
    std::optional<Block> block;
    for (const Segment& segment : file_.segments()) {
      const bool holds = segment.type == (section.type == sht::note ? pt::note : pt::interp);
      if (holds && range_of(segment).covers(range_of(section)) &&
          file_.image().contains(segment.offset, segment.file_size)) {
        block = block_of(range_of(segment), std::max(segment.align, section.align));
      }
    }
    return block;
  }

  // Whether the blocks take whole sections and segments, and leave nothing behind in `room`.
  bool clears(Range room, const std::vector<Block>& blocks) const {
    const auto untroubled = [&](Range range) {
      const auto whole = [&](const Block& block) { return block.from.covers(range); };
      const auto part = [&](const Block& block) { return block.from.overlaps(range); };
      return std::ranges::any_of(blocks, whole) ||
             (!room.overlaps(range) && std::ranges::none_of(blocks, part));
    };
    const auto fine = [&](const Segment& segment) {
      if (segment.type == pt::load) {
        return range_of(segment).covers({0, room.end()}) || !range_of(segment).overlaps(room);
      }
      return segment.type == pt::phdr || segment.type == pt::gnu_relro ||
             untroubled(range_of(segment));
    };
    return std::ranges::all_of(file_.segments(), fine) &&
           std::ranges::all_of(draft_.sections, [&](const Section& section) {
             return is_cover(section) || untroubled(range_of(section));
           });
  }

  // A section that an earlier edit left over a vacated place.
  static bool is_cover(const Section& section) { return section.name == cover_name; }

  bool make_room_for_table() {
    if (draft_.sections.empty() || header_.segments_offset != encoding_.header_size()) return false;
    const Range room{header_.segments_offset,
                     (draft_.segments.size() + 1) * encoding_.segment_size()};
    if (room.end() > file_.image().size()) return false;
    std::vector<Block> blocks = blocks_;
    for (const Section& section : draft_.sections) {
      const auto takes = [&](const Block& block) { return block.from.overlaps(range_of(section)); };
      if (!room.overlaps(range_of(section)) || is_cover(section)) continue;
      if (std::ranges::any_of(blocks, takes)) continue;
      auto block = block_around(section);
      if (!block) return false;
      blocks.push_back(std::move(*block));
    }
    if (!clears(room, blocks)) return false;
    blocks_ = std::move(blocks);
    table_end_ = room.end();
    return true;
  }

  // An empty segment at the right offset and address.
  Segment place_segment() const {
    std::uint64_t align = smallest_page;
    std::uint64_t memory_end = 0;
    std::uint64_t loaded_end = 0;
    for (const Segment& load : file_.segments()) {
      if (load.type != pt::load) continue;
      align = std::clamp(load.align, align, largest_page);
      memory_end = std::max(memory_end, load.address + load.memory_size);
      if (load.file_size != 0) loaded_end = std::max(loaded_end, load.offset + load.file_size);
    }
    const std::uint64_t size = file_.image().size();
    std::uint64_t offset = round_up(size, 16);
    // strip starts a segment that holds the table right behind the loaded bytes.
    if (move_table_ && !draft_.sections.empty()) offset = size + (loaded_end - size) % align;
    std::uint64_t address = round_up(memory_end, align) + offset % align;
    if (move_table_ && file_.is_program()) {
      // Linux before 5.18 takes the table's address to be the first segment's plus its offset.
      const auto first = std::ranges::find(file_.segments(), pt::load, &Segment::type);
      const std::uint64_t base = first->address - first->offset;
      if (base % align == 0 && address - base <= offset + most_program_padding) {
        offset = std::max(offset, address - base);
        address = base + offset;
      }
    }
    return {pt::load, move_dynamic_ ? pf::r | pf::w : pf::r, offset, address, address, 0, 0, align};
  }

  void append_segment() {
    if (move_table_ && file_.segment(pt::phdr) == nullptr) {
      // Without it glibc may look for the table in the zeroed end of the segment before.
      draft_.segments.insert(draft_.segments.begin(), Segment{.type = pt::phdr, .flags = pf::r});
    }
    const std::uint64_t table_size = (draft_.segments.size() + 1) * encoding_.segment_size();
    added_ = place_segment();
    std::uint64_t end = added_.offset;
    if (move_table_) {
      header_.segments_offset = round_up(end, encoding_.word_size());
      end = header_.segments_offset + table_size;
    }
    for (Block& block : blocks_) {
      block.to = round_up(end, block.align);
      // strip moves the start of a segment to its first section.
      if (!move_table_ && &block == &blocks_.front()) shift_start(block.to - end);
      end = block.to + block.content.size();
    }
    added_.file_size = added_.memory_size = end - added_.offset;
    for (const Block& block : blocks_) {
      repoint(block);
      // Nothing points at the old copy of a table, and zeros take no room in the archive.
      if (block.tag != 0) draft_.bytes.write(block.from.offset, Bytes(block.from.size));
    }
    if (grown_strings_) write_grown_strings(*grown_strings_);
    finish_segments(table_size);

    tail_.resize(end - file_.image().size());
    for (const Block& block : blocks_) put(block.to, block.content);
    write_dynamic();
    put(header_.segments_offset, encode_all(draft_.segments, encoding_));
    append_sections();
    Bytes header;
    encode(header, header_, encoding_);
    put(identification_size, header);
  }

  void shift_start(std::uint64_t count) {
    added_.offset += count;
    added_.physical_address = added_.address += count;
  }

  std::uint64_t address_at(std::uint64_t offset) const {
    return added_.address + (offset - added_.offset);
  }

  void repoint(const Block& block) {
    const std::uint64_t growth = block.content.size() - block.from.size;
    const auto moved = [&](std::uint64_t offset) { return block.to + offset - block.from.offset; };
    for (Segment& segment : draft_.segments) {
      if (segment.type == pt::load || segment.type == pt::gnu_relro) continue;
      if (segment.file_size == 0 || !block.from.covers(range_of(segment))) continue;
      segment.offset = moved(segment.offset);
      segment.physical_address = segment.address = address_at(segment.offset);
      segment.memory_size = segment.file_size += growth;
      if (segment.type == pt::dynamic) segment.flags |= pf::w;
    }
    for (Section& section : draft_.sections) {
      const bool starts_it = section.offset == block.from.offset && range_of(section).size != 0;
      if (!starts_it && !(block.from.overlaps(range_of(section)))) continue;
      if (section.type == sht::strtab || section.type == sht::dynamic) vacated_.push_back(section);
      section.offset = moved(section.offset);
      section.address = address_at(section.offset);
      if (growth != 0) section.size = block.content.size();
      if (section.type == sht::dynamic) section.flags |= shf::write;
    }
    for (DynamicEntry& entry : draft_.dynamic) {
      if (entry.tag == block.tag) entry.value = address_at(block.to);
      if (entry.tag == dt::strsz && block.tag == dt::strtab) entry.value = block.content.size();
    }
  }

  void finish_segments(std::uint64_t table_size) {
    std::vector<Segment>& segments = draft_.segments;
    for (Segment& table : segments) {
      if (table.type != pt::phdr) continue;
      table.file_size = table.memory_size = table_size;
      if (!move_table_) continue;
      table.offset = header_.segments_offset;
      table.physical_address = table.address = address_at(table.offset);
      table.align = encoding_.word_size();
    }
    const auto last =
        std::ranges::find(segments.rbegin(), segments.rend(), pt::load, &Segment::type);
    segments.insert(last.base(), added_);
    if (segments.size() >= 0xffff) fail("there are too many program headers to add one");
    header_.segment_count = segments.size();
  }

  // strip drops or misplaces a segment that has no section, so each one keeps or gets one.
  void cover_bare_segments() {
    for (const Segment& load : file_.segments()) {
      const auto inside = [&](const Section& section) {
        return (section.flags & shf::alloc) != 0 && section.size != 0 &&
               section.address - load.address < load.memory_size;
      };
      if (load.type != pt::load || std::ranges::any_of(draft_.sections, inside) ||
          std::ranges::any_of(vacated_, inside)) {
        continue;
      }
      vacated_.push_back({.flags = shf::alloc | ((load.flags & pf::w) != 0 ? shf::write : 0),
                          .address = load.address,
                          .offset = load.offset,
                          .size = load.file_size});
    }
  }

  void cover_vacated_places(std::uint32_t name_offset) {
    cover_bare_segments();
    for (Section cover : vacated_) {
      cover.type = sht::progbits;
      cover.name = cover_name;
      cover.name_offset = name_offset;
      cover.link = cover.info = cover.entry_size = 0;
      draft_.sections.push_back(cover);
    }
    for (Section& cover : draft_.sections) {
      if (!is_cover(cover)) continue;
      cover.align = 1;
      const std::uint64_t start = std::max({cover.offset, table_end_, encoding_.header_size()});
      cover.size -= std::min(cover.size, start - cover.offset);
      cover.address += start - cover.offset;
      cover.offset = start;
    }
  }

  void append_sections() {
    std::vector<Section>& sections = draft_.sections;
    if (sections.empty()) {
      header_.sections_offset = header_.section_count = header_.names_index = 0;
      return;
    }
    const std::size_t index = file_.section_names_index();
    const Section old = file_.sections()[index];
    cover_vacated_places(old.size);
    sections[index].offset = file_.image().size() + tail_.size();
    sections[index].size = old.size + cover_name.size() + 1;
    append(tail_, file_.image().sub(old.offset, old.size));
    append(tail_, ByteView(std::string(cover_name) + '\0'));

    const bool extended = sections.size() >= 0xff00;
    header_.section_count = extended ? 0 : sections.size();
    sections.front().size = extended ? sections.size() : 0;
    header_.sections_offset = round_up(file_.image().size() + tail_.size(), encoding_.word_size());
    tail_.resize(header_.sections_offset - file_.image().size());
    append(tail_, encode_all(sections, encoding_));
  }

  void write_dynamic() {
    if (file_.dynamic().empty()) return;
    Bytes table = encode_all(draft_.dynamic, encoding_);
    const std::size_t count = std::max(draft_.dynamic.size(), file_.dynamic().size()) + 1;
    const Range old = dynamic_range();
    const std::uint64_t size = count * encoding_.dynamic_size();
    table.resize(std::max(table.size() + encoding_.dynamic_size(), std::min(size, old.size)));
    const auto holds = [&](const Block& block) { return block.from.offset == old.offset; };
    put(move_dynamic_ ? std::ranges::find_if(blocks_, holds)->to : old.offset, table);
  }

  void write_in_place() {
    write_dynamic();
    put(header_.segments_offset, encode_all(draft_.segments, encoding_));
    if (!draft_.sections.empty())
      put(header_.sections_offset, encode_all(draft_.sections, encoding_));
  }

  void put(std::uint64_t offset, const Bytes& bytes) {
    const std::uint64_t size = file_.image().size();
    if (offset < size) return draft_.bytes.write(offset, bytes);
    ByteView(tail_).sub(offset - size, bytes.size());
    std::ranges::copy(bytes, tail_.data() + (offset - size));
  }

  static constexpr std::string_view cover_name = ".vacated";

  const File& file_;
  Encoding encoding_;
  Header header_;
  Draft draft_;
  std::vector<Block> blocks_;  // a table comes first: llvm-strip misaligns a start at a note
  std::optional<Block> grown_strings_;  // the dynamic strings, where they stay in their segment
  std::uint64_t grown_address_ = 0;
  std::vector<Section> vacated_;
  bool move_dynamic_ = false;
  bool move_table_ = false;
  std::uint64_t table_end_ = 0;  // where it grew in place
  Segment added_;
  Bytes tail_;
};

}  // namespace

Edit lay_out(const File& file, Draft draft) {
  return Layout(file, std::move(draft)).finish();
}

}  // namespace felloe::elf
