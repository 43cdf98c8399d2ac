#include "binary/pe/tables.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "binary/limit.hpp"

namespace felloe::pe {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

// An ordinal has 16 bits, so no DLL has more functions than 65,536.
constexpr Limit function_limit{100'000, "functions in one table"};
constexpr Limit debug_limit{1'000, "debug entries"};
constexpr uint64_t most_name_bytes = 64'000'000;
constexpr std::size_t longest_path = 100'000;  // more than Windows can open

std::vector<std::string_view> imported_names(const File& file, const Import& import) {
  std::vector<std::string_view> names;
  if (import.symbols == 0) return names;
  const bool wide = file.header().wide;
  NameBudget budget(most_name_bytes);
  Cursor cursor(file.at(import.symbols));
  for (uint64_t count = 0;; function_limit.check(++count)) {
    const uint64_t entry = wide ? cursor.read<uint64_t>() : cursor.read<uint32_t>();
    if (entry == 0) return names;
    const bool ordinal = (entry >> (wide ? 63 : 31)) != 0;
    if (!ordinal) names.push_back(budget.spend(file.at(entry - import.bias).c_string(2)));
  }
}

Exports exports(const File& file) {
  const Range range = file.table(Table::exports);
  if (range.empty()) return {};
  const ByteView directory = file.at(range.address);
  const auto addresses = [&](uint64_t count_field, uint64_t table_field) {
    const uint64_t count = directory.read<uint32_t>(count_field);
    function_limit.check(count);
    if (count == 0) return Cursor({});
    return Cursor(file.at(directory.read<uint32_t>(table_field)).sub(0, count * 4));
  };
  Exports found;
  NameBudget budget(most_name_bytes);
  for (Cursor names = addresses(24, 32); names.remaining() != 0;) {
    found.names.push_back(budget.spend(file.at(names.read<uint32_t>()).c_string(0)));
  }
  std::set<std::string> targets;
  for (Cursor functions = addresses(20, 28); functions.remaining() != 0;) {
    const auto address = functions.read<uint32_t>();
    if (address < range.address || address - range.address >= range.size) continue;
    const std::string_view target = budget.spend(file.at(address).c_string(0));  // "other.function"
    const std::size_t dot = target.rfind('.');
    if (dot != target.npos && dot != 0) targets.emplace(target.substr(0, dot));
  }
  for (const std::string& target : targets) {
    found.forwarded_to.push_back(to_lower(target).ends_with(".dll") ? target : target + ".dll");
  }
  return found;
}

std::optional<LoadConfig> load_config(const File& file) {
  const Range range = file.table(Table::load_config);
  if (range.empty()) return std::nullopt;
  const ByteView rest = file.at(range.address);
  const ByteView table = rest.sub(0, std::min<uint64_t>(rest.read<uint32_t>(0), rest.size()));
  const bool wide = file.header().wide;
  const auto field = [&](uint64_t in_narrow, uint64_t in_wide, unsigned size) -> uint64_t {
    const uint64_t at = wide ? in_wide : in_narrow;
    if (!table.contains(at, size)) return 0;
    if (size == 2) return table.read<uint16_t>(at);
    return size == 4 ? table.read<uint32_t>(at) : table.read<uint64_t>(at);
  };
  const unsigned pointer = wide ? 8 : 4;
  return LoadConfig{.dependent_load_flags = static_cast<uint16_t>(field(54, 78, 2)),
                    .dependent_load_flags_offset = file.offset_of(range.address) + (wide ? 78 : 54),
                    .security_cookie = field(60, 88, pointer),
                    .handler_table = field(64, 96, pointer),
                    .handler_count = field(68, 104, pointer),
                    .guard_check = field(72, 112, pointer),
                    .guard_flags = static_cast<uint32_t>(field(88, 144, 4))};
}

std::vector<DebugEntry> debug_entries(const File& file) {
  constexpr uint64_t entry_size = 28;
  const Range range = file.table(Table::debug);
  std::vector<DebugEntry> entries;
  for (uint64_t done = 0; !range.empty() && done + entry_size <= range.size; done += entry_size) {
    debug_limit.check(entries.size() + 1);
    const ByteView entry = file.at(range.address).sub(done, entry_size);
    entries.push_back({entry.read<uint32_t>(12), entry.read<uint32_t>(16), entry.read<uint32_t>(24),
                       file.offset_of(range.address) + done});
  }
  return entries;
}

std::string PdbId::key() const {
  const ByteView view(guid.data(), guid.size());
  return fmt::format("{:08X}{:04X}{:04X}{}{:X}", view.read<uint32_t>(0), view.read<uint16_t>(4),
                     view.read<uint16_t>(6), to_upper(to_hex(view.from(8))), age);
}

std::string CodeView::file_name() const {
  return path.substr(path.find_last_of("/\\:") + 1);
}

std::optional<CodeView> code_view(const File& file) {
  for (const DebugEntry& entry : debug_entries(file)) {
    if (entry.type != 2 || entry.size < 25) continue;
    const ByteView record = file.bytes().sub(entry.offset, entry.size);
    if (!record.text().starts_with("RSDS")) continue;
    const std::string_view path = record.from(24).text().substr(0, longest_path);
    CodeView view{{.age = record.read<uint32_t>(20)}, std::string(path.substr(0, path.find('\0')))};
    std::ranges::copy(record.sub(4, 16), view.id.guid.begin());
    // GNU ld stores a build id as such a record, with no name.
    if (!view.path.empty()) return view;
  }
  return std::nullopt;
}

uint32_t extended_characteristics(const File& file) {
  for (const DebugEntry& entry : debug_entries(file)) {
    if (entry.type == 20 && entry.size >= 4) return file.bytes().read<uint32_t>(entry.offset);
  }
  return 0;
}

std::optional<Version> file_version(const File& file) {
  constexpr uint32_t version_type = 16, is_folder = 0x80000000;
  const Range range = file.table(Table::resources);
  if (range.empty()) return std::nullopt;
  const ByteView tree = file.at(range.address);
  uint32_t node = 0;
  // By type, then by name, then by language.
  for (int level = 0; level < 3; ++level) {
    const unsigned count = tree.read<uint16_t>(node + 12) + tree.read<uint16_t>(node + 14);
    Cursor entries(tree.sub(node + 16, uint64_t{8} * count));
    for (bool found = false; !found;) {
      if (entries.remaining() == 0) return std::nullopt;
      found = entries.read<uint32_t>() == version_type || level > 0;
      node = entries.read<uint32_t>() & ~is_folder;
    }
  }
  const ByteView info = file.at(tree.read<uint32_t>(node));
  if (info.read<uint32_t>(40) != 0xfeef04bd) return std::nullopt;
  return Version{info.read<uint16_t>(50), info.read<uint16_t>(48)};
}

}  // namespace felloe::pe
