#include "linkage/sample_binaries.hpp"

#include "binary/elf/format.hpp"

namespace felloe {
namespace {

template <std::unsigned_integral T>
void put(Bytes& out, std::size_t offset, T value) {
  for (std::size_t i = 0; i < sizeof(T); ++i) {
    out.at(offset + i) = static_cast<std::uint8_t>(std::uint64_t{value} >> (8 * i));
  }
}

void put32(Bytes& out, std::size_t offset, std::size_t value) {
  put(out, offset, static_cast<std::uint32_t>(value));
}

// Gives the offset at which the text starts.
std::uint32_t add_text(Bytes& out, const std::string& text) {
  const auto offset = static_cast<std::uint32_t>(out.size());
  out.insert(out.end(), text.begin(), text.end());
  out.push_back(0);
  return offset;
}

}  // namespace

// One segment holds the headers, the version need, the strings and the dynamic table.
std::string SampleElf::bytes() const {
  const elf::Encoding encoding;
  const std::uint64_t need_at = encoding.header_size() + 3 * encoding.segment_size();
  const std::uint64_t strings_at = need_at + std::uint64_t{2} * elf::need_record_size;
  Bytes strings{0};
  std::vector<elf::DynamicEntry> entries;
  for (const std::string& name : needed)
    entries.push_back({elf::dt::needed, add_text(strings, name)});
  if (soname) entries.push_back({elf::dt::soname, add_text(strings, *soname)});
  if (rpath) entries.push_back({elf::dt::rpath, add_text(strings, *rpath)});
  if (runpath) entries.push_back({elf::dt::runpath, add_text(strings, *runpath)});
  const elf::NeedRecord need{
      .count = 1, .file_offset = add_text(strings, "libc.so.6"), .first = elf::need_record_size};
  const elf::NeededVersionRecord version{.index = 2,
                                         .name_offset = add_text(strings, glibc_version)};
  if (!glibc_version.empty()) {
    entries.push_back({elf::dt::verneed, need_at});
    entries.push_back({elf::dt::verneednum, 1});
  }
  add_text(strings, mark);
  strings.resize(elf::round_up(strings.size(), 8));
  entries.push_back({elf::dt::strtab, strings_at});
  entries.push_back({elf::dt::strsz, strings.size()});
  entries.push_back({elf::dt::null, 0});

  const std::uint64_t table_at = strings_at + strings.size();
  const std::uint64_t table_size = entries.size() * encoding.dynamic_size();
  const std::uint64_t size = table_at + table_size;
  const std::uint32_t data = elf::pf::r | elf::pf::w;
  const std::vector<elf::Segment> segments{
      {elf::pt::load, data, 0, 0, 0, size, size, 4096},
      {elf::pt::dynamic, data, table_at, table_at, table_at, table_size, table_size, 8},
      {.type = elf::pt::gnu_stack, .flags = executable_stack ? data | elf::pf::x : data}};
  Bytes out{0x7f, 'E', 'L', 'F', 2, 1, 1};
  out.resize(elf::identification_size);
  elf::encode(out,
              elf::Header{.type = elf::et::dyn,
                          .machine = machine,
                          .segments_offset = 64,
                          .size = 64,
                          .segment_size = 56,
                          .segment_count = 3},
              encoding);
  append(out, elf::encode_all(segments, encoding));
  elf::encode(out, need, encoding);
  elf::encode(out, version, encoding);
  append(out, strings);
  append(out, elf::encode_all(entries, encoding));
  return {out.begin(), out.end()};
}

// One section holds the tables and their names. Addresses equal offsets.
std::string SamplePe::bytes() const {
  constexpr std::size_t coff = 0x44, optional = coff + 20, tables = optional + 112;
  constexpr std::size_t section = optional + 240, alignment = 0x1000, size = 0x2000;
  constexpr std::size_t imports_at = 0x1000, delays_at = 0x1100, exports_at = 0x1200,
                        no_symbols = 0x1240;
  Bytes out(0x1250);
  put<std::uint16_t>(out, 0, 0x5a4d);  // "MZ"
  put32(out, 0x3c, coff - 4);
  put32(out, coff - 4, 0x4550);  // "PE"
  put(out, coff, machine);
  put<std::uint16_t>(out, coff + 2, 1);
  put<std::uint16_t>(out, coff + 16, section - optional);
  put<std::uint16_t>(out, coff + 18, is_program ? 0x22 : 0x2022);
  put<std::uint16_t>(out, optional, 0x20b);
  out[optional + 2] = 14;
  out[optional + 3] = linker_minor;
  put32(out, optional + 32, alignment);
  put32(out, optional + 36, alignment);
  put32(out, optional + 56, size);
  put32(out, optional + 60, alignment);
  put32(out, tables - 4, 16);
  const auto set_table = [&](std::size_t index, std::size_t address, std::size_t length) {
    put32(out, tables + index * 8, address);
    put32(out, tables + index * 8 + 4, length);
  };

  if (!forwards_to.empty()) {
    put32(out, exports_at + 20, 1);
    put32(out, exports_at + 28, exports_at + 40);
    put32(out, exports_at + 40, add_text(out, forwards_to + ".function"));
    set_table(0, exports_at, out.size() - exports_at);
  }
  set_table(1, imports_at, (imports.size() + 1) * 20);
  for (std::size_t i = 0; i < imports.size(); ++i) {
    put32(out, imports_at + i * 20 + 12, add_text(out, imports[i]));
    put32(out, imports_at + i * 20 + 16, no_symbols);
  }
  set_table(13, delays_at, (delay_imports.size() + 1) * 32);
  for (std::size_t i = 0; i < delay_imports.size(); ++i) {
    put32(out, delays_at + i * 32, 1);
    put32(out, delays_at + i * 32 + 4, add_text(out, delay_imports[i]));
  }
  add_text(out, mark);

  put32(out, section, 0x7461642e);  // ".dat"
  put32(out, section + 8, out.size() - alignment);
  put32(out, section + 12, alignment);
  put32(out, section + 16, size - alignment);
  put32(out, section + 20, alignment);
  put32(out, section + 36, 0x40000040);  // data that can be read
  out.resize(size);
  return {out.begin(), out.end()};
}

}  // namespace felloe
