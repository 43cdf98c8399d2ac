#include "zip/directory.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "zip/format.hpp"

namespace felloe::zip {
namespace {

constexpr std::uint64_t end_size = 22;
constexpr std::uint64_t locator_size = 20;
constexpr std::uint64_t end64_size = 56;
constexpr std::uint64_t longest_comment = 0xffff;

std::uint64_t find_end_record(ByteView archive) {
  const std::uint64_t farthest = std::min(archive.size(), end_size + longest_comment);
  for (std::uint64_t back = end_size; back <= farthest; ++back) {
    const std::uint64_t offset = archive.size() - back;
    if (archive.read<std::uint32_t>(offset) != end_signature) continue;
    const std::uint64_t size = end_size + archive.read<std::uint16_t>(offset + end_size - 2);
    if (size > back) fail("the ZIP archive is truncated inside its comment");
    if (size < back) fail("the ZIP archive is followed by {}", count_of(back - size, "stray byte"));
    return offset;
  }
  if (!archive.text().starts_with("PK")) fail("it is not a ZIP archive");
  throw Error("the ZIP archive is truncated: its end record is missing",
              "download or copy the file again");
}

// The two end records have the same fields in the same order, at different widths.
template <typename Disk, typename Count, typename Size>
Directory read_end_fields(Cursor& in) {
  const auto disk = in.read<Disk>();
  const auto first_disk = in.read<Disk>();
  const auto count_on_disk = in.read<Count>();
  const Directory directory{in.read<Count>(), in.read<Size>(), in.read<Size>()};
  const auto is_first = [](Disk number) { return number == 0 || number == 0xffff; };
  if (!is_first(disk) || !is_first(first_disk) || count_on_disk != directory.count) {
    fail("the ZIP archive claims to be split over several files");
  }
  return directory;
}

Directory read_end64(ByteView archive, std::uint64_t locator, const Directory& narrow) {
  const auto offset = archive.read<std::uint64_t>(locator + 8);
  if (locator < end64_size || offset != locator - end64_size) {
    fail("the ZIP64 end record is not where its locator says");
  }
  Cursor in(archive.sub(offset, end64_size));
  if (in.read<std::uint32_t>() != end64_signature || in.read<std::uint64_t>() != end64_size - 12) {
    fail("the ZIP64 end record is damaged");
  }
  in.take(4);  // versions
  const Directory wide = read_end_fields<std::uint32_t, std::uint64_t, std::uint64_t>(in);
  if ((narrow.count != 0xffff && narrow.count != wide.count) ||
      (narrow.size != see_zip64 && narrow.size != wide.size) ||
      (narrow.offset != see_zip64 && narrow.offset != wide.offset)) {
    fail("the ZIP archive is ambiguous: its two end records disagree");
  }
  return wide;
}

}  // namespace

Directory find_directory(ByteView archive) {
  std::uint64_t end = find_end_record(archive);
  Cursor in(archive.from(end + 4));
  Directory directory = read_end_fields<std::uint16_t, std::uint16_t, std::uint32_t>(in);
  if (end >= locator_size && archive.read<std::uint32_t>(end - locator_size) == locator_signature) {
    directory = read_end64(archive, end - locator_size, directory);
    end -= locator_size + end64_size;
  }
  if (directory.size > end || directory.offset != end - directory.size) {
    fail("the ZIP archive's directory is not where its end record says: bytes were added or lost");
  }
  return directory;
}

}  // namespace felloe::zip
