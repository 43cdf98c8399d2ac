#include "binary/pe/editor.hpp"

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "base/paged.hpp"
#include "binary/pe/tables.hpp"

namespace felloe::pe {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

uint64_t round_up(uint64_t value, uint64_t step) {
  return (value + step - 1) / step * step;
}

bool all_zero(ByteView bytes) {
  return std::ranges::all_of(bytes, [](std::uint8_t byte) { return byte == 0; });
}

uint32_t narrow(uint64_t value) {
  if (value > std::numeric_limits<uint32_t>::max()) fail("it would pass the 4 GB of a PE file");
  return static_cast<uint32_t>(value);
}

// The sum of all 16-bit words with the carries folded in, plus the length.
uint32_t checksum(const std::vector<ByteView>& pieces) {
  uint64_t sum = 0;
  uint64_t size = 0;
  for (const ByteView piece : pieces) {
    for (const std::uint8_t byte : piece) sum += uint64_t{byte} << (8 * (size++ & 1));
  }
  while (sum > 0xffff) sum = (sum & 0xffff) + (sum >> 16);
  return static_cast<uint32_t>(sum + size);
}

class Editor {
 public:
  explicit Editor(const File& file) : file_(file), header_(file.header()) {
    const ByteView signature = file.certificates();
    const auto end = static_cast<uint64_t>(signature.end() - file.bytes().begin());
    const bool last = !signature.empty() && file.bytes().size() - end < 8;
    result_.kept = last ? file.table(Table::certificates).address : file.bytes().size();
  }

  template <std::unsigned_integral T>
  void set(uint64_t offset, T value) {
    Patch& patch = result_.edit.patches.emplace_back(Patch{offset, {}});
    append(patch.bytes, value);
  }

  void rename(const std::vector<std::pair<const Import*, std::string>>& renames) {
    Bytes names;
    std::map<std::string, uint64_t> places;
    for (const auto& [import, name] : renames) {
      if (!places.emplace(name, names.size()).second) continue;
      append(names, ByteView(name));
      names.resize(round_up(names.size() + 1, 2));
    }
    // Addresses that were bound ahead of time are of the DLLs under their old names.
    clear(Table::bound_imports);
    const uint64_t address = place(names);
    for (const auto& [import, name] : renames) {
      set(import->descriptor + (import->delayed ? 4 : 12),
          narrow(address + places.at(name) + import->bias));
      set(import->descriptor + (import->delayed ? 28 : 4), uint32_t{0});
    }
  }

  Rewrite finish() {
    clear(Table::certificates);
    if (header_.checksum != 0) {
      set(header_.checksum_offset(), uint32_t{0});
      const uint32_t sum = checksum(edited_pieces(kept(), result_.edit));
      result_.edit.patches.pop_back();
      set(header_.checksum_offset(), sum);
    }
    return std::move(result_);
  }

 private:
  ByteView kept() const { return file_.bytes().sub(0, result_.kept); }

  void clear(Table table) {
    if (!file_.table(table).empty()) set(file_.table_entry(table).value_or(0), uint64_t{0});
  }

  uint64_t place(const Bytes& names) {
    if (const auto address = in_padding(names)) return *address;
    if (file_.sections().empty() || header_.section_alignment < 0x1000) {
      fail("it has no room for longer names, and is not laid out in pages");
    }
    const uint64_t slot = file_.sections().back().header + Section::header_size;
    uint64_t room = header_.headers_size;
    for (const Section& section : file_.sections()) {
      if (section.file_size != 0) room = std::min<uint64_t>(room, section.offset);
    }
    const bool fits = slot + Section::header_size <= room &&
                      (all_zero(file_.bytes().sub(slot, Section::header_size)) ||
                       file_.table(Table::bound_imports).address == slot);
    return fits ? in_new_section(names, slot) : in_last_section(names);
  }

  // Only sections whose size means nothing to their readers, unlike that of GPU code or DWARF.
  std::optional<uint64_t> in_padding(const Bytes& names) {
    for (const char* name : {".idata", ".rdata", ".edata", ".xdata", ".didat", ".data", ".text"}) {
      const auto section = std::ranges::find(file_.sections(), name, &Section::name);
      if (section == file_.sections().end() || section->memory_size == 0) continue;
      const uint64_t start = round_up(section->memory_size, 2);
      const uint64_t end = start + names.size();
      if (end > section->file_size || (section->flags & scn::read) == 0 ||
          end > round_up(section->memory_size, header_.section_alignment) ||
          !all_zero(file_.bytes().sub(section->offset + start, names.size()))) {
        continue;
      }
      set(section->header + 8, narrow(end));
      result_.edit.patches.push_back({section->offset + start, names});
      return section->address + start;
    }
    return std::nullopt;
  }

  uint64_t in_new_section(const Bytes& names, uint64_t slot) {
    const Section& last = file_.sections().back();
    const uint64_t address =
        round_up(uint64_t{last.address} + last.extent(), header_.section_alignment);
    const uint64_t offset = round_up(file_.sections_end(), header_.file_alignment);
    const uint64_t size = round_up(names.size(), header_.file_alignment);
    Bytes entry{'.', 'f', 'e', 'l', 'l', 'o', 'e', 0};
    for (const uint64_t field : {uint64_t{names.size()}, address, size, offset}) {
      append(entry, narrow(field));
    }
    entry.resize(Section::header_size - 4);
    append(entry, scn::initialized | scn::read);
    result_.edit.patches.push_back({slot, entry});
    set(header_.coff + 2, static_cast<uint16_t>(file_.sections().size() + 1));
    grow(names, offset, offset + size, address + names.size());
    return address;
  }

  uint64_t in_last_section(const Bytes& names) {
    constexpr uint64_t most_zeros = 64 << 20;
    const Section& last = file_.sections().back();
    const uint64_t start = round_up(std::max(last.extent(), last.file_size), 2);
    if (uint64_t{last.offset} + last.file_size != file_.sections_end() ||
        start - last.file_size > most_zeros) {
      fail("it has no room for longer names, or for another section");
    }
    const uint64_t size = round_up(start + names.size(), header_.file_alignment);
    set(last.header + 8, narrow(start + names.size()));
    set(last.header + 16, narrow(size));
    set(last.header + 36, (last.flags | scn::read) & ~scn::discardable);
    grow(names, last.offset + start, last.offset + size, last.address + start + names.size());
    return last.address + start;
  }

  // Puts `names` at `offset`, and lets the sections end at `end` in the file and at `top` in
  // memory.
  void grow(const Bytes& names, uint64_t offset, uint64_t end, uint64_t top) {
    const uint64_t old_end = file_.sections_end();
    const uint64_t shift = end - old_end;
    const ByteView trailing = kept().from(old_end);
    Bytes moved(shift);
    std::ranges::copy(names, moved.data() + (offset - old_end));
    append(moved, trailing);
    append(result_.edit.tail, ByteView(moved).from(trailing.size()));
    moved.resize(trailing.size());
    result_.edit.patches.push_back({old_end, std::move(moved)});

    const uint64_t data_field = header_.optional + 8;
    set(data_field, static_cast<uint32_t>(file_.bytes().read<uint32_t>(data_field) + shift));
    set(header_.optional + 56, narrow(round_up(top, header_.section_alignment)));
    if (header_.symbol_table >= old_end)
      set(header_.coff + 8, narrow(header_.symbol_table + shift));
    for (const DebugEntry& entry : debug_entries(file_)) {
      if (entry.offset >= old_end) set(entry.header + 24, narrow(entry.offset + shift));
    }
  }

  const File& file_;
  const Header& header_;
  Rewrite result_;
};

// Tables may overlap in a strange file, so that the edit of one breaks another.
void verify(const File& before, const Rewrite& rewrite, const Changes& changes) {
  Scratch scratch;
  Scratch::Region region = scratch.reserve(rewrite.kept + rewrite.edit.tail.size());
  for (const ByteView piece : edited_pieces(before.bytes().sub(0, rewrite.kept), rewrite.edit))
    region.append(piece);
  const File after(region.view().bytes);
  const auto as_planned = [&](const Import& old, const Import& now) {
    const auto renamed = changes.renames.find(to_lower(old.name));
    return now.name == (renamed != changes.renames.end() ? renamed->second : old.name) &&
           now.delayed == old.delayed && now.symbols == old.symbols;
  };
  if (!std::ranges::equal(before.imports(), after.imports(), as_planned))
    fail("it does not import what was planned");
}

}  // namespace

Rewrite plan_rewrite(const File& file, const Changes& changes) {
  std::vector<std::pair<const Import*, std::string>> renames;
  for (const Import& import : file.imports()) {
    const auto found = changes.renames.find(to_lower(import.name));
    if (found != changes.renames.end()) renames.emplace_back(&import, found->second);
  }
  const auto config = changes.clear_dependent_load_flags ? load_config(file) : std::nullopt;
  const bool flags = config && config->dependent_load_flags != 0;
  if (renames.empty() && !flags) return {file.bytes().size(), {}};

  Editor editor(file);
  if (!renames.empty()) editor.rename(renames);
  if (flags) editor.set(config->dependent_load_flags_offset, uint16_t{0});
  Rewrite rewrite = editor.finish();
  within("the edited file fails its check", [&] { verify(file, rewrite, changes); });
  return rewrite;
}

Rewrite plan_unsigning(const File& file) {
  if (file.table(Table::certificates).empty()) return {file.bytes().size(), {}};
  return Editor(file).finish();
}

}  // namespace felloe::pe
