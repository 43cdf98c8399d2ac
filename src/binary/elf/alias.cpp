#include "binary/elf/editor.hpp"

namespace felloe::elf {

// One writable segment: the headers, an empty hash table, the null symbol, .dynamic and .dynstr.
Bytes alias_library(const Identity& like, const std::string& target) {
  const Encoding encoding = like.encoding;
  const std::string strings = std::string(1, '\0') + target + '\0' + "$ORIGIN" + '\0';
  const std::uint64_t hash = encoding.header_size() + 3 * encoding.segment_size();
  const std::uint64_t symbols = hash + 32;
  const std::uint64_t dynamic = symbols + encoding.symbol_size();
  const std::uint64_t dynamic_size = 8 * encoding.dynamic_size();
  const std::uint64_t size = dynamic + dynamic_size + strings.size();

  Bytes out{0x7f, 'E', 'L', 'F'};
  out.push_back(encoding.wide ? 2 : 1);
  out.push_back(encoding.endian == Endian::little ? 1 : 2);
  out.push_back(1);
  out.resize(identification_size);
  encode(out,
         Header{.type = et::dyn,
                .machine = like.header.machine,
                .segments_offset = encoding.header_size(),
                .flags = like.header.flags,
                .size = static_cast<std::uint16_t>(encoding.header_size()),
                .segment_size = static_cast<std::uint16_t>(encoding.segment_size()),
                .segment_count = 3},
         encoding);
  const std::uint32_t data = pf::r | pf::w;
  const std::vector<Segment> segments{
      {pt::load, data, 0, 0, 0, size, size, 65536},
      {pt::dynamic, data, dynamic, dynamic, dynamic, dynamic_size, dynamic_size, 4},
      {.type = pt::gnu_stack, .flags = data, .align = 16}};
  append(out, encode_all(segments, encoding));
  for (int counts = 0; counts < 2; ++counts) {  // one bucket, one chain
    if (like.architecture() == "s390x") append(out, std::uint32_t{0});
    append(out, std::uint32_t{1}, encoding.endian);
  }
  out.resize(dynamic);
  constexpr std::uint64_t dt_syment = 11;
  const std::vector<DynamicEntry> entries{{dt::needed, 1},
                                          {dt::rpath, target.size() + 2},
                                          {dt::hash, hash},
                                          {dt::symtab, symbols},
                                          {dt_syment, encoding.symbol_size()},
                                          {dt::strtab, dynamic + dynamic_size},
                                          {dt::strsz, strings.size()},
                                          {dt::null, 0}};
  append(out, encode_all(entries, encoding));
  append(out, ByteView(strings));
  return out;
}

bool is_alias_library(const File& file) {
  if (!file.sections().empty() || file.linking().needed.size() != 1) return false;
  const Bytes alias = alias_library(file.identity(), file.linking().needed[0]);
  return file.image().sub(0, file.image().size()).text() == ByteView(alias).text();
}

}  // namespace felloe::elf
