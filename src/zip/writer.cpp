#include "zip/writer.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace felloe::zip {
namespace {

constexpr std::size_t buffer_size = 1 << 20;
constexpr std::uint16_t plain_version = 20;
constexpr std::uint16_t zip64_version = 45;
constexpr std::uint16_t made_on_unix = 3 << 8;
constexpr std::uint16_t utf8_flag = 0x0800;
// A local header's length is fixed before its member is compressed, and DEFLATE can add a little.
constexpr std::uint64_t wide_from = 0xff000000;

void put16(Bytes& out, std::uint64_t value) {
  append(out, static_cast<std::uint16_t>(std::min<std::uint64_t>(value, 0xffff)));
}

void put32(Bytes& out, std::uint64_t value) {
  append(out, static_cast<std::uint32_t>(std::min<std::uint64_t>(value, see_zip64)));
}

Bytes zip64_extra(const std::vector<std::uint64_t>& values) {
  Bytes out;
  if (values.empty()) return out;
  put16(out, zip64_field);
  put16(out, 8 * values.size());
  for (const std::uint64_t value : values) append(out, value);
  return out;
}

Bytes end_records(std::uint64_t count, std::uint64_t offset, std::uint64_t size) {
  Bytes out;
  if (count >= 0xffff || offset >= see_zip64 || size >= see_zip64) {
    put32(out, end64_signature);
    append(out, std::uint64_t{44});
    put16(out, made_on_unix | zip64_version);
    put16(out, zip64_version);
    append(out, std::uint64_t{0});  // disks
    for (const std::uint64_t value : {count, count, size, offset}) append(out, value);
    put32(out, locator_signature);
    put32(out, 0);  // the disk of the end record
    append(out, offset + size);
    put32(out, 1);  // disks in all
  }
  put32(out, end_signature);
  put32(out, 0);  // disks
  put16(out, count);
  put16(out, count);
  put32(out, size);
  put32(out, offset);
  put16(out, 0);  // comment
  return out;
}

}  // namespace

void Writer::Member::append_shared_fields(Bytes& out, std::size_t extra_size) const {
  const bool ascii = std::ranges::all_of(header.name, [](char c) { return (c & 0x80) == 0; });
  put16(out, wide || offset >= see_zip64 ? zip64_version : plain_version);
  put16(out, ascii ? 0 : utf8_flag);
  put16(out, static_cast<std::uint16_t>(header.method));
  put32(out, header.time);
  put32(out, header.crc);
  put32(out, wide ? see_zip64 : header.compressed_size);
  put32(out, wide ? see_zip64 : header.size);
  put16(out, header.name.size());
  put16(out, extra_size);
}

Bytes Writer::Member::local_header() const {
  const Bytes extra = wide ? zip64_extra({header.size, header.compressed_size}) : Bytes();
  Bytes out;
  put32(out, local_signature);
  append_shared_fields(out, extra.size());
  felloe::append(out, ByteView(header.name));
  felloe::append(out, extra);
  return out;
}

Bytes Writer::Member::central_header() const {
  std::vector<std::uint64_t> values;
  if (wide) values = {header.size, header.compressed_size};
  if (offset >= see_zip64) values.push_back(offset);
  const Bytes extra = zip64_extra(values);
  Bytes out;
  put32(out, central_signature);
  put16(out, made_on_unix | (extra.empty() ? plain_version : zip64_version));
  append_shared_fields(out, extra.size());
  put16(out, 0);  // comment
  put32(out, 0);  // disk, internal attributes
  put32(out, (regular_file_type | header.mode) << 16);
  put32(out, offset);
  felloe::append(out, ByteView(header.name));
  felloe::append(out, extra);
  return out;
}

void Writer::begin(Header header) {
  Member member{.offset = position(),
                .wide = header.size >= wide_from || header.compressed_size >= see_zip64,
                .written_crc = header.crc,
                .written_compressed_size = header.compressed_size};
  member.header = std::move(header);
  write(member.local_header());
  member.header.compressed_size = 0;
  members_.push_back(std::move(member));
}

void Writer::append(ByteView data) {
  Member& member = members_.back();
  member.header.compressed_size += data.size();
  if (!member.wide && member.header.compressed_size >= see_zip64) {
    fail("{}: it grew too much in compression for its ZIP header", member.header.name);
  }
  write(data);
}

void Writer::set_crc(std::size_t member, std::uint32_t crc) {
  members_.at(member).header.crc = crc;
}

void Writer::write(ByteView bytes) {
  const bool direct = bytes.size() >= buffer_size / 4;
  if (direct || buffer_.size() + bytes.size() > buffer_size) flush();
  if (direct) {
    file_.write(bytes);
  } else {
    felloe::append(buffer_, bytes);
  }
}

void Writer::flush() {
  file_.write(buffer_);
  buffer_.clear();
}

void Writer::correct_local_headers() {
  flush();
  for (const Member& member : members_) {
    if (member.written_crc != member.header.crc ||
        member.written_compressed_size != member.header.compressed_size) {
      file_.write_at(member.offset, member.local_header());
    }
  }
}

void Writer::commit() {
  correct_local_headers();
  const std::uint64_t start = position();
  for (const Member& member : members_) write(member.central_header());
  write(end_records(members_.size(), start, position() - start));
  flush();
  file_.commit();
}

}  // namespace felloe::zip
