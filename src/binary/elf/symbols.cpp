#include "binary/elf/symbols.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "binary/elf/relocations.hpp"
#include "binary/limit.hpp"

namespace felloe::elf {
namespace {

constexpr Limit symbol_limit{5'000'000, "dynamic symbols"};
constexpr std::uint64_t most_name_bytes = 1'000'000'000;

std::uint32_t word_at(const File& file, std::uint64_t address) {
  return file.loaded(address, 4).read<std::uint32_t>(0, file.encoding().endian);
}

std::uint64_t count_from_hash(const File& file, std::uint64_t address) {
  // s390x alone has 64-bit words in this table.
  if (file.identity().architecture() != "s390x") return word_at(file, address + 4);
  return file.loaded(address + 8, 8).read<std::uint64_t>(0, Endian::big);
}

// The last chain ends at the last symbol. Gives 0 if no symbol is hashed.
std::uint64_t count_from_gnu_hash(const File& file, std::uint64_t address) {
  const std::uint64_t first = word_at(file, address + 4);
  const std::uint64_t start =
      address + 16 + word_at(file, address + 8) * file.encoding().word_size();
  const ByteView buckets = file.loaded(start, std::uint64_t{word_at(file, address)} * 4);
  std::uint64_t last = 0;
  for (std::uint64_t offset = 0; offset < buckets.size(); offset += 4) {
    last =
        std::max<std::uint64_t>(last, buckets.read<std::uint32_t>(offset, file.encoding().endian));
  }
  if (last == 0 || last < first) return 0;
  while ((word_at(file, start + buckets.size() + (last - first) * 4) & 1) == 0)
    symbol_limit.check(++last);
  return last + 1;
}

std::uint64_t count_from_relocations(const File& file) {
  std::uint64_t count = 1;
  for_each_relocation(file,
                      [&](const Relocation& one) { count = std::max(count, one.symbol + 1); });
  return count;
}

struct VersionName {
  std::string_view version, file;
};

std::vector<VersionName> versions_by_index(const File& file) {
  std::vector<VersionName> names;
  const auto set = [&](std::size_t index, VersionName name) {
    if (index < 2) return;  // local and global; the first definition only names the file
    names.resize(std::max(names.size(), index + 1));
    names[index] = name;
  };
  for (const DefinedVersion& version : file.defined_versions()) set(version.index, {version.name});
  for (const VersionNeed& need : file.linking().version_needs) {
    for (const NeededVersion& version : need.versions)
      set(version.index, {version.name, need.file});
  }
  return names;
}

}  // namespace

std::uint64_t symbol_count(const File& file) {
  const auto table = file.dynamic_value(dt::symtab);
  if (!table) return 0;
  std::uint64_t count = 0;
  if (const auto gnu = file.dynamic_value(dt::gnu_hash)) count = count_from_gnu_hash(file, *gnu);
  if (const auto hash = file.dynamic_value(dt::hash); hash && count == 0) {
    count = count_from_hash(file, *hash);
  }
  for (const Section& section : file.sections()) {
    if (count == 0 && section.type == sht::dynsym && section.address == *table) {
      count = section.size / file.encoding().symbol_size();
    }
  }
  if (count == 0) count = count_from_relocations(file);
  symbol_limit.check(count);
  return count;
}

std::vector<Symbol> dynamic_symbols(const File& file) {
  const std::uint64_t count = symbol_count(file);
  if (count == 0) return {};
  const Encoding encoding = file.encoding();
  const ByteView table =
      file.loaded(file.dynamic_value(dt::symtab).value_or(0), count * encoding.symbol_size());
  const auto versym = file.dynamic_value(dt::versym);
  const ByteView indexes = versym ? file.loaded(*versym, count * 2) : ByteView();
  const std::vector<VersionName> versions = versions_by_index(file);

  std::vector<Symbol> symbols;
  symbols.reserve(count - 1);
  NameBudget budget(most_name_bytes);
  for (std::uint64_t i = 1; i < count; ++i) {
    const auto record = decode<SymbolRecord>(table.from(i * encoding.symbol_size()), encoding);
    const std::uint16_t mark = versym ? indexes.read<std::uint16_t>(i * 2, encoding.endian) : 0;
    const std::size_t index = mark & 0x7fff;
    const VersionName version = index < versions.size() ? versions[index] : VersionName{};
    symbols.push_back({.name = budget.spend(file.strings().c_string(record.name_offset)),
                       .version = version.version,
                       .version_file = version.file,
                       .value = record.value,
                       .size = record.size,
                       .type = static_cast<SymbolType>(record.info & 0xf),
                       .binding = static_cast<Binding>(record.info >> 4),
                       .defined = record.section != 0,
                       .absolute = record.section == 0xfff1,
                       .default_version = (mark & 0x8000) == 0});
  }
  return symbols;
}

}  // namespace felloe::elf
