#include "binary/elf/format.hpp"

#include <limits>

#include "base/error.hpp"

namespace felloe::elf {
namespace {

// Both treat a 64-bit field as an address-sized one: ELF has no other kind.
struct Reader {
  Cursor cursor;
  Encoding encoding;

  void one(std::uint64_t& field) {
    field = encoding.wide ? cursor.read<std::uint64_t>() : cursor.read<std::uint32_t>();
  }
  template <typename T>
  void one(T& field) {
    field = cursor.read<T>();
  }
  void operator()(auto&... fields) { (one(fields), ...); }
};

struct Writer {
  Bytes* out;
  Encoding encoding;

  void one(std::uint64_t field) const {
    if (encoding.wide) return append(*out, field, encoding.endian);
    if (field > std::numeric_limits<std::uint32_t>::max()) {
      fail("the edit does not fit the address space of a 32-bit file");
    }
    append(*out, static_cast<std::uint32_t>(field), encoding.endian);
  }
  template <typename T>
  void one(T field) const {
    append(*out, field, encoding.endian);
  }
  void operator()(auto... fields) const { (one(fields), ...); }
};

void fields(auto& io, Header& h) {
  io(h.type, h.machine, h.version, h.entry, h.segments_offset, h.sections_offset, h.flags, h.size,
     h.segment_size, h.segment_count, h.section_size, h.section_count, h.names_index);
}

void fields(auto& io, Segment& s) {
  io(s.type);
  if (io.encoding.wide) io(s.flags);
  io(s.offset, s.address, s.physical_address, s.file_size, s.memory_size);
  if (!io.encoding.wide) io(s.flags);
  io(s.align);
}

void fields(auto& io, Section& s) {
  io(s.name_offset, s.type, s.flags, s.address, s.offset, s.size, s.link, s.info, s.align,
     s.entry_size);
}

void fields(auto& io, DynamicEntry& e) {
  io(e.tag, e.value);
}

void fields(auto& io, SymbolRecord& s) {
  io(s.name_offset);
  if (!io.encoding.wide) io(s.value, s.size);
  io(s.info, s.other, s.section);
  if (io.encoding.wide) io(s.value, s.size);
}

void fields(auto& io, NeedRecord& n) {
  io(n.version, n.count, n.file_offset, n.first, n.next);
}

void fields(auto& io, NeededVersionRecord& v) {
  io(v.hash, v.flags, v.index, v.name_offset, v.next);
}

}  // namespace

template <typename Record>
Record decode(ByteView bytes, Encoding encoding) {
  Reader reader{Cursor(bytes, encoding.endian), encoding};
  Record record;
  fields(reader, record);
  return record;
}

template <typename Record>
void encode(Bytes& out, Record record, Encoding encoding) {
  Writer writer{&out, encoding};
  fields(writer, record);
}

template Header decode(ByteView, Encoding);
template Segment decode(ByteView, Encoding);
template Section decode(ByteView, Encoding);
template DynamicEntry decode(ByteView, Encoding);
template SymbolRecord decode(ByteView, Encoding);
template NeedRecord decode(ByteView, Encoding);
template NeededVersionRecord decode(ByteView, Encoding);
template void encode(Bytes&, Header, Encoding);
template void encode(Bytes&, Segment, Encoding);
template void encode(Bytes&, Section, Encoding);
template void encode(Bytes&, DynamicEntry, Encoding);
template void encode(Bytes&, NeedRecord, Encoding);
template void encode(Bytes&, NeededVersionRecord, Encoding);

}  // namespace felloe::elf
