#include "binary/macho/symbols.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"

namespace felloe::macho {
namespace {

std::string_view c_name(std::string_view name) {
  return name.starts_with('_') ? name.substr(1) : name;
}

// Seven bits a byte, the lowest first. It also passes over a signed number.
std::uint64_t read_varying(Cursor& in) {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 70; shift += 7) {
    const auto byte = in.read<std::uint8_t>();
    number |= std::uint64_t{byte & 0x7fU} << shift;
    if ((byte & 0x80) == 0) return number;
  }
  fail("a number in the loader's tables does not end");
}

std::string_view read_text(Cursor& in, ByteView whole) {
  const std::string_view text = whole.c_string(in.offset());
  in.take(text.size() + 1);
  return text;
}

// The part of the file whose offset and size stand at `at` in the command.
ByteView table_at(const Image& image, const LoadCommand& command, std::uint64_t at) {
  return image.bytes().sub(command.field(at), command.field(at + 4));
}

const LoadCommand* find_dyld_info(const Image& image) {
  const LoadCommand* command = image.find(lc::dyld_info_only);
  return command != nullptr ? command : image.find(lc::dyld_info);
}

struct TableEntry {
  static constexpr std::uint8_t debugging = 0xe0, kind = 0x0e, external = 0x01;
  std::string_view name;
  std::uint8_t type = 0;
  std::uint16_t description = 0;

  bool is_external() const { return (type & debugging) == 0 && (type & external) != 0; }
  bool is_undefined() const { return (type & kind) == 0; }
};

std::vector<TableEntry> symbol_table(const Image& image) {
  const LoadCommand* command = image.find(lc::symbol_table);
  if (command == nullptr) return {};
  const std::uint64_t entry_size = image.is_wide() ? 16 : 12;
  const ByteView names = table_at(image, *command, 16);
  std::vector<TableEntry> entries;
  for (Cursor in(image.bytes().sub(command->field(8), command->field(12) * entry_size));
       in.remaining() > 0;) {
    const ByteView entry = in.take(entry_size);
    entries.push_back({c_name(names.c_string(entry.read<std::uint32_t>(0))),
                       entry.read<std::uint8_t>(4), entry.read<std::uint16_t>(6)});
  }
  return entries;
}

// The table is a small program. Each instruction has its kind in the high half of a byte, and most
// only set what the next binding will use.
void add_bound(ByteView program, std::set<Import>& found) {
  Import import;
  for (Cursor in(program); in.remaining() > 0;) {
    const auto byte = in.read<std::uint8_t>();
    const int operand = byte & 0xf;
    bool binds = false;
    switch (byte & 0xf0) {
      case 0x10:
        import.library = operand;
        break;
      case 0x20:
        import.library = static_cast<int>(read_varying(in) & 0xffff);
        break;
      case 0x30:
        import.library = operand == 0 ? from_itself : operand - 16;
        break;
      case 0x40:
        import.name = c_name(read_text(in, program));
        import.is_weak = (operand & 1) != 0;
        break;
      case 0x60:  // an addend
      case 0x70:  // a place
      case 0x80:  // a step
        read_varying(in);
        break;
      case 0xc0:  // a count, and then a step as below
        read_varying(in);
        [[fallthrough]];
      case 0xa0:
        read_varying(in);
        [[fallthrough]];
      case 0x90:
      case 0xb0:
        binds = true;
        break;
      case 0xd0:  // arm64e's form, of which one kind has the size of a table
        if (operand == 0) read_varying(in);
        break;
      default:
        break;
    }
    if (binds) found.insert(import);
  }
}

// Files for macOS 12 and later have a plain list, in one of three layouts.
void add_chained(ByteView table, std::set<Import>& found) {
  constexpr std::uint32_t plain = 1, with_addend = 2, with_wide_addend = 3;
  const auto layout = table.read<std::uint32_t>(20);
  if (layout < plain || layout > with_wide_addend || table.read<std::uint32_t>(24) != 0)
    fail("its imports are in an unknown layout");
  const ByteView names = table.from(table.read<std::uint32_t>(12));
  Cursor in(table.from(table.read<std::uint32_t>(8)));
  for (auto count = table.read<std::uint32_t>(16); count > 0; --count) {
    if (layout == with_wide_addend) {
      const auto entry = in.take(16).read<std::uint64_t>(0);
      found.insert({c_name(names.c_string(entry >> 32)), static_cast<std::int16_t>(entry & 0xffff),
                    (entry & 0x10000) != 0});
    } else {
      const auto entry = in.take(layout == with_addend ? 8 : 4).read<std::uint32_t>(0);
      const int library = static_cast<int>(entry & 0xff);
      found.insert({c_name(names.c_string(entry >> 9)), library > 0xf0 ? library - 0x100 : library,
                    (entry & 0x100) != 0});
    }
  }
}

void add_undefined(const Image& image, std::set<Import>& found) {
  constexpr std::uint16_t weak = 0x40;
  for (const TableEntry& entry : symbol_table(image)) {
    if (!entry.is_external() || !entry.is_undefined()) continue;
    int library = entry.description >> 8;
    if (library >= 0xfe) library -= 0x100;
    if (!image.has_flag(header_flag::two_level)) library = from_anywhere;
    found.insert({entry.name, library, (entry.description & weak) != 0});
  }
}

// A tree whose edges are parts of names. A node that has data ends the name of a symbol.
Strings read_trie(ByteView trie) {
  // Names share their starts, so a small tree could spell a great deal of text.
  std::uint64_t text_left = 256 * trie.size() + (1 << 20);
  Strings names;
  std::vector<bool> is_visited(trie.size());
  std::vector<std::pair<std::uint64_t, std::string>> due;
  if (!trie.empty()) due.emplace_back(0, "");
  while (!due.empty()) {
    const auto [offset, name] = std::move(due.back());
    due.pop_back();
    const ByteView node = trie.from(offset);
    Cursor in(node);
    if (!in.take(read_varying(in)).empty()) names.emplace_back(c_name(name));
    if (is_visited[offset]) fail("its exports lead in a circle");
    is_visited[offset] = true;
    for (auto edges = in.read<std::uint8_t>(); edges > 0; --edges) {
      std::string longer = name + std::string(read_text(in, node));
      if (longer.size() > text_left) fail("its exports are too long");
      text_left -= longer.size();
      due.emplace_back(read_varying(in), std::move(longer));
    }
  }
  return names;
}

}  // namespace

std::vector<Import> imports(const Image& image) {
  std::set<Import> found;
  if (const LoadCommand* chained = image.find(lc::chained_fixups)) {
    add_chained(table_at(image, *chained, 8), found);
  } else if (const LoadCommand* info = find_dyld_info(image)) {
    add_bound(table_at(image, *info, 16), found);
    add_bound(table_at(image, *info, 32), found);  // those that are bound at their first use
  } else {
    add_undefined(image, found);
  }
  return {found.begin(), found.end()};
}

Strings exports(const Image& image) {
  Strings names;
  if (const LoadCommand* trie = image.find(lc::export_trie)) {
    names = read_trie(table_at(image, *trie, 8));
  } else if (const LoadCommand* info = find_dyld_info(image)) {
    names = read_trie(table_at(image, *info, 40));
  } else {
    for (const TableEntry& entry : symbol_table(image)) {
      if (entry.is_external() && !entry.is_undefined()) names.emplace_back(entry.name);
    }
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

bool has_debug_map(const Image& image) {
  constexpr std::uint8_t object_file = 0x66;
  return std::ranges::count(symbol_table(image), object_file, &TableEntry::type) != 0;
}

bool has_local_symbols(const Image& image) {
  // Apple's strip leaves one entry of this kind in every file.
  constexpr std::uint8_t compiler_option = 0x3c;
  return std::ranges::any_of(symbol_table(image), [](const TableEntry& entry) {
    return !entry.is_external() && entry.type != compiler_option;
  });
}

}  // namespace felloe::macho
