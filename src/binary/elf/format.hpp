// The records of an ELF file, in one form for both widths and byte orders.
//
// Structs laid over the bytes would make every user a template with four instances. Here each
// record lists its fields once, in format.cpp, and that list serves reading and writing alike.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/bytes.hpp"

namespace felloe::elf {

namespace et {
constexpr std::uint16_t exec = 2, dyn = 3;
}
namespace pt {
constexpr std::uint32_t load = 1, dynamic = 2, interp = 3, note = 4, phdr = 6,
                        gnu_stack = 0x6474e551, gnu_relro = 0x6474e552, gnu_property = 0x6474e553;
}
namespace pf {
constexpr std::uint32_t x = 1, w = 2, r = 4;
}
namespace sht {
constexpr std::uint32_t progbits = 1, symtab = 2, strtab = 3, hash = 5, dynamic = 6, note = 7,
                        nobits = 8, dynsym = 11, gnu_hash = 0x6ffffff6, verdef = 0x6ffffffd,
                        verneed = 0x6ffffffe, versym = 0x6fffffff;
}
namespace shf {
constexpr std::uint64_t write = 1, alloc = 2;
}
namespace dt {
constexpr std::uint64_t null = 0, needed = 1, pltrelsz = 2, hash = 4, strtab = 5, symtab = 6,
                        rela = 7, relasz = 8, strsz = 10, soname = 14, rpath = 15, rel = 17,
                        relsz = 18, pltrel = 20, jmprel = 23, runpath = 29, relr = 36,
                        gnu_hash = 0x6ffffef5, config = 0x6ffffefa, depaudit = 0x6ffffefb,
                        audit = 0x6ffffefc, versym = 0x6ffffff0, flags_1 = 0x6ffffffb,
                        verdef = 0x6ffffffc, verneed = 0x6ffffffe, verneednum = 0x6fffffff,
                        auxiliary = 0x7ffffffd, filter = 0x7fffffff;
}
namespace df_1 {
constexpr std::uint64_t nodeflib = 0x800, pie = 0x8000000;
}

struct Encoding {
  bool wide = true;  // 64-bit
  Endian endian = Endian::little;

  std::uint64_t word_size() const { return wide ? 8 : 4; }
  std::uint64_t header_size() const { return wide ? 64 : 52; }
  std::uint64_t segment_size() const { return wide ? 56 : 32; }
  std::uint64_t section_size() const { return wide ? 64 : 40; }
  std::uint64_t symbol_size() const { return wide ? 24 : 16; }
  std::uint64_t dynamic_size() const { return wide ? 16 : 8; }
  bool operator==(const Encoding&) const = default;
};

constexpr std::uint64_t identification_size = 16;

// What follows the identification bytes.
struct Header {
  std::uint16_t type = 0, machine = 0;
  std::uint32_t version = 1;
  std::uint64_t entry = 0, segments_offset = 0, sections_offset = 0;
  std::uint32_t flags = 0;
  std::uint16_t size = 0, segment_size = 0, segment_count = 0;
  std::uint16_t section_size = 0, section_count = 0, names_index = 0;
};

struct Segment {
  std::uint32_t type = 0, flags = 0;
  std::uint64_t offset = 0, address = 0, physical_address = 0;
  std::uint64_t file_size = 0, memory_size = 0, align = 0;

  bool operator==(const Segment&) const = default;
};

struct Section {
  std::uint32_t name_offset = 0, type = 0;
  std::uint64_t flags = 0, address = 0, offset = 0, size = 0;
  std::uint32_t link = 0, info = 0;
  std::uint64_t align = 0, entry_size = 0;
  std::string_view name;  // looked up by File; not part of the record
};

struct DynamicEntry {
  std::uint64_t tag = 0, value = 0;

  bool operator==(const DynamicEntry&) const = default;
};

struct SymbolRecord {
  std::uint32_t name_offset = 0;
  std::uint8_t info = 0, other = 0;
  std::uint16_t section = 0;
  std::uint64_t value = 0, size = 0;
};

// Verneed and Vernaux. Each link counts from the start of the record that holds it.
struct NeedRecord {
  std::uint16_t version = 1, count = 0;
  std::uint32_t file_offset = 0, first = 0, next = 0;
};
struct NeededVersionRecord {
  std::uint32_t hash = 0;
  std::uint16_t flags = 0, index = 0;
  std::uint32_t name_offset = 0, next = 0;
};
constexpr std::uint32_t need_record_size = 16;  // of both

// Reads the record at the start of `bytes`.
template <typename Record>
Record decode(ByteView bytes, Encoding encoding);

// Appends the record. Throws if a value does not fit a 32-bit file.
template <typename Record>
void encode(Bytes& out, Record record, Encoding encoding);

template <typename Record>
Bytes encode_all(const std::vector<Record>& records, Encoding encoding) {
  Bytes out;
  for (const Record& record : records) encode(out, record, encoding);
  return out;
}

inline std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

}  // namespace felloe::elf
