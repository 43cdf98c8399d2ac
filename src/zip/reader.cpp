#include "zip/reader.hpp"

#include <algorithm>
#include <optional>

#include "base/error.hpp"
#include "base/text.hpp"
#include "zip/directory.hpp"

namespace felloe::zip {
namespace {

constexpr std::uint16_t encryption_flags = 0x2041;
constexpr std::uint16_t descriptor_flag = 0x0008;
constexpr std::uint16_t unicode_name_field = 0x7075;
constexpr unsigned folder_type = 0040000;
constexpr unsigned link_type = 0120000;
constexpr std::uint64_t best_deflate_ratio = 1032;
constexpr std::uint64_t local_size = 30;
constexpr std::uint64_t central_size = 46;

// A local or a central header. Only the latter has an offset and a mode.
struct Record {
  std::uint16_t flags = 0;
  std::uint16_t method = 0;
  DosTime time = 0;
  std::uint32_t crc = 0;
  std::uint64_t compressed_size = 0;
  std::uint64_t size = 0;
  std::uint64_t offset = 0;
  unsigned mode = 0;
  std::string_view name;
  bool has_comment = false;

  bool is_folder() const { return name.ends_with('/') || name.ends_with('\\'); }
};

Record read_shared_fields(Cursor& in) {
  in.take(2);  // the version needed
  return {in.read<std::uint16_t>(), in.read<std::uint16_t>(), in.read<std::uint32_t>(),
          in.read<std::uint32_t>(), in.read<std::uint32_t>(), in.read<std::uint32_t>()};
}

// Fewer than four bytes at the end are padding, which aligning tools leave.
std::optional<ByteView> find_field(ByteView extra, std::uint16_t wanted) {
  std::optional<ByteView> found;
  for (Cursor in(extra); in.remaining() >= 4;) {
    const auto id = in.read<std::uint16_t>();
    const auto size = in.read<std::uint16_t>();
    if (size > in.remaining()) fail("an extra field of its ZIP header is cut short");
    const ByteView body = in.take(size);
    if (id == wanted && found) fail("its ZIP header is ambiguous: an extra field comes twice");
    if (id == wanted) found = body;
  }
  return found;
}

void apply_extra_fields(Record& record, ByteView extra) {
  Cursor wide(find_field(extra, zip64_field).value_or(ByteView()));
  for (std::uint64_t* value : {&record.size, &record.compressed_size, &record.offset}) {
    if (*value != see_zip64) continue;
    if (wide.remaining() < 8) fail("its ZIP64 field is missing or too short");
    *value = wide.read<std::uint64_t>();
  }
  const auto other = find_field(extra, unicode_name_field);
  if (other && (other->size() < 5 || other->from(5).text() != record.name)) {
    fail("its ZIP header is ambiguous: an extra field gives it another name");
  }
}

// As within(), but the name is made printable only when it is needed.
template <typename Work>
auto about(const Record& record, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    throw error.within(printable(record.name));
  }
}

Record read_central(Cursor& in) {
  constexpr const char* damaged = "the ZIP archive's directory is damaged";
  if (in.remaining() < central_size || in.read<std::uint32_t>() != central_signature) {
    throw Error(damaged);
  }
  in.take(2);  // made by: pip takes the mode whatever system this names
  Record record = read_shared_fields(in);
  const std::uint64_t name_size = in.read<std::uint16_t>();
  const std::uint64_t extra_size = in.read<std::uint16_t>();
  const std::uint64_t comment_size = in.read<std::uint16_t>();
  in.take(4);  // disk, internal attributes
  record.mode = in.read<std::uint32_t>() >> 16;
  record.offset = in.read<std::uint32_t>();
  if (in.remaining() < name_size + extra_size + comment_size) throw Error(damaged);
  record.name = in.take(name_size).text();
  about(record, [&] { apply_extra_fields(record, in.take(extra_size)); });
  record.has_comment = !in.take(comment_size).empty();
  return record;
}

std::vector<Record> read_directory(ByteView archive, const Directory& directory) {
  if (directory.count > most_members) {
    fail("the archive has {} members, and the limit is {}", directory.count, most_members);
  }
  std::vector<Record> records;
  Cursor in(archive.sub(directory.offset, directory.size));
  while (records.size() < directory.count) records.push_back(read_central(in));
  if (in.remaining() != 0) {
    fail("the ZIP archive is ambiguous: its directory holds more than its end record counts");
  }
  return records;
}

void check_kind(const Record& record) {
  const unsigned type = record.mode & file_type_mask;
  if ((record.flags & encryption_flags) != 0) fail("it is encrypted");
  if (record.method != static_cast<unsigned>(Method::stored) &&
      record.method != static_cast<unsigned>(Method::deflated)) {
    fail("it uses ZIP compression method {}, but a wheel's members must be stored or deflated",
         record.method);
  }
  if (type == link_type) {
    throw Error("it is a symbolic link, which installers would turn into a text file",
                "put a copy of the link's target in the wheel");
  }
  if (record.is_folder() && record.size != 0) fail("it is a folder, yet it has content");
  if (type == folder_type && record.size != 0) fail("it is marked as a folder, yet it has content");
  if (record.method == static_cast<unsigned>(Method::stored)
          ? record.size != record.compressed_size
          : record.size / best_deflate_ratio > record.compressed_size) {
    fail("its ZIP header claims that {} bytes unpack to {}", record.compressed_size, record.size);
  }
}

// A descriptor may have a signature, and its sizes take four or eight bytes each.
bool is_descriptor_of(const Record& record, ByteView bytes) {
  if (bytes.size() == 16 || bytes.size() == 24) {
    if (bytes.read<std::uint32_t>(0) != descriptor_signature) return false;
    bytes = bytes.from(4);
  }
  if (bytes.size() != 12 && bytes.size() != 20) return false;
  Cursor in(bytes);
  const auto size = [&]() -> std::uint64_t {
    return bytes.size() == 20 ? in.read<std::uint64_t>() : in.read<std::uint32_t>();
  };
  return in.read<std::uint32_t>() == record.crc && size() == record.compressed_size &&
         size() == record.size;
}

// `slot` runs from the member's local header to the next record.
ByteView read_local(const Record& central, ByteView slot) {
  constexpr const char* overlap = "it overlaps the next record of the ZIP archive";
  Cursor in(slot);
  if (slot.size() < local_size) throw Error(overlap);
  if (in.read<std::uint32_t>() != local_signature) fail("its local ZIP header is missing");
  Record local = read_shared_fields(in);
  const std::uint64_t name_size = in.read<std::uint16_t>();
  const std::uint64_t extra_size = in.read<std::uint16_t>();
  if (in.remaining() < name_size + extra_size) throw Error(overlap);
  local.name = in.take(name_size).text();
  apply_extra_fields(local, in.take(extra_size));
  if (local.name != central.name) {
    fail("the ZIP archive is ambiguous: its local header calls it '{}'", printable(local.name));
  }
  const bool streamed = (local.flags & descriptor_flag) != 0;
  const auto agree = [&](std::uint64_t a, std::uint64_t b) {
    return a == b || (streamed && a == 0);
  };
  if (local.method != central.method || (local.flags & encryption_flags) != 0 ||
      !agree(local.crc, central.crc) || !agree(local.size, central.size) ||
      !agree(local.compressed_size, central.compressed_size)) {
    fail("the ZIP archive is ambiguous: its local header contradicts the directory");
  }
  if (in.remaining() < central.compressed_size) throw Error(overlap);
  const ByteView data = in.take(central.compressed_size);
  const ByteView rest = in.take(in.remaining());
  if (streamed && !is_descriptor_of(central, rest)) {
    fail("the ZIP archive is ambiguous: its data descriptor contradicts the directory");
  }
  if (!streamed && !rest.empty()) {
    fail(
        "the ZIP archive is ambiguous: its directory does not account for the {} after this member",
        count_of(rest.size(), "byte"));
  }
  return data;
}

void check_total_size(const std::vector<Record>& records, std::uint64_t archive_size) {
  std::uint64_t total = 0;
  for (const Record& record : records) {
    if (record.size > most_unpacked_bytes - total) {
      fail("the archive unpacks to more than the limit of {}", format_size(most_unpacked_bytes));
    }
    total += record.size;
  }
  if (total > bomb_size && total / bomb_ratio > archive_size) {
    fail("the archive unpacks to {}, {} times its size; above {} the limit is {} times",
         format_size(total), total / archive_size, format_size(bomb_size), bomb_ratio);
  }
}

Entry make_entry(const Record& record, PagedView data) {
  const unsigned permissions = record.mode & 0777;
  Entry entry{{.name = clean_name(record.name),
               .method = data.bytes.empty() ? Method::stored : static_cast<Method>(record.method),
               .time = record.time,
               .mode = permissions != 0 ? permissions : 0644,
               .crc = record.crc,
               .size = record.size,
               .compressed_size = record.compressed_size},
              data};
  entry.has_descriptor = (record.flags & descriptor_flag) != 0;
  entry.has_comment = record.has_comment;
  entry.name_was_cleaned = entry.name != record.name;
  return entry;
}

}  // namespace

std::vector<Entry> read_entries(PagedView archive) {
  const Directory directory = find_directory(archive.bytes);
  std::vector<Record> records = read_directory(archive.bytes, directory);
  check_total_size(records, archive.bytes.size());
  std::ranges::stable_sort(records, {}, &Record::offset);
  if ((records.empty() ? directory.offset : records.front().offset) != 0) {
    fail("the ZIP archive is ambiguous: its directory does not account for its first bytes");
  }
  if (!records.empty() && records.back().offset >= directory.offset) {
    fail("{}: it lies outside the ZIP archive", printable(records.back().name));
  }

  std::vector<Entry> entries;
  entries.reserve(records.size());
  for (std::size_t i = 0; i < records.size(); ++i) {
    const Record& record = records[i];
    const std::uint64_t end = i + 1 < records.size() ? records[i + 1].offset : directory.offset;
    const ByteView data = about(record, [&] {
      check_kind(record);
      return read_local(record, archive.bytes.sub(record.offset, end - record.offset));
    });
    Entry entry = make_entry(record, {data, archive.mapped});
    if (record.is_folder()) continue;
    if (entry.name.empty()) fail("the archive has a file with no name");
    entries.push_back(std::move(entry));
  }
  std::ranges::stable_sort(entries, {}, &Entry::name);
  return entries;
}

}  // namespace felloe::zip
