#include "binary/elf/relocations.hpp"

#include <algorithm>
#include <array>

namespace felloe::elf {
namespace {

constexpr std::uint32_t tls_segment = 7;

// The relocations that give a variable's fixed distance from the thread pointer.
constexpr std::array<std::pair<std::string_view, std::uint64_t>, 10> thread_offset_types{{
    {"x86_64", 18},
    {"i686", 14},
    {"i686", 37},
    {"aarch64", 1030},
    {"armv7l", 19},
    {"ppc64le", 73},
    {"ppc64", 73},
    {"s390x", 56},
    {"riscv64", 11},
    {"loongarch64", 11},
}};

}  // namespace

std::uint64_t read_word(ByteView bytes, Encoding encoding, std::uint64_t offset) {
  if (encoding.wide) return bytes.read<std::uint64_t>(offset, encoding.endian);
  return bytes.read<std::uint32_t>(offset, encoding.endian);
}

void for_each_relocation(const File& file, const std::function<void(const Relocation&)>& visit) {
  const Encoding encoding = file.encoding();
  const std::uint64_t word = encoding.word_size();
  const unsigned type_bits = encoding.wide ? 32 : 8;
  const auto read_table = [&](std::uint64_t tag, std::uint64_t size_tag, bool has_addends) {
    const std::uint64_t size = file.dynamic_value(size_tag).value_or(0);
    const auto address = file.dynamic_value(tag);
    if (!address || size == 0) return;
    const ByteView table = file.loaded(*address, size);
    const std::uint64_t step = word * (has_addends ? 3 : 2);
    for (std::uint64_t at = 0; table.contains(at, step); at += step) {
      const std::uint64_t info = read_word(table, encoding, at + word);
      visit({.address = read_word(table, encoding, at),
             .type = info & ((std::uint64_t{1} << type_bits) - 1),
             .symbol = info >> type_bits,
             .addend = has_addends ? read_word(table, encoding, at + 2 * word) : 0});
    }
  };
  read_table(dt::rela, dt::relasz, true);
  read_table(dt::rel, dt::relsz, false);
  read_table(dt::jmprel, dt::pltrelsz, file.dynamic_value(dt::pltrel) == dt::rela);
}

SymbolRecord symbol_of(const File& file, const Relocation& relocation) {
  if (relocation.symbol == 0) return {};
  const std::uint64_t size = file.encoding().symbol_size();
  const std::uint64_t table = file.dynamic_value(dt::symtab).value_or(0);
  return decode<SymbolRecord>(file.loaded(table + relocation.symbol * size, size), file.encoding());
}

std::uint64_t static_tls_size(const File& file) {
  const Segment* block = file.segment(tls_segment);
  if (block == nullptr) return 0;
  std::vector<std::uint64_t> types;
  for (const auto& [architecture, type] : thread_offset_types) {
    if (architecture == file.identity().architecture()) types.push_back(type);
  }
  // DF_STATIC_TLS does not tell. Some linkers never set it, and others also set it for a use of
  // another library's variable.
  bool is_static = false;
  for_each_relocation(file, [&](const Relocation& relocation) {
    if (std::ranges::find(types, relocation.type) == types.end()) return;
    is_static |= relocation.symbol == 0 || symbol_of(file, relocation).section != 0;
  });
  return is_static ? block->memory_size : 0;
}

}  // namespace felloe::elf
