#include "wrapper/records.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/secret.hpp"

namespace felloe::wrapper {
namespace {

constexpr std::string_view archive_magic = "!<arch>\n";
// A thin archive, as Meson makes, holds only the paths of its members.
constexpr std::string_view thin_archive_magic = "!<thin>\n";

// A name that does not fit in the header is "/OFFSET", into the archive's table of long names.
std::string member_name(std::string_view field, std::string_view long_names) {
  const auto offset = field.starts_with('/') ? parse_number(field.substr(1)) : std::nullopt;
  if (!offset || *offset >= long_names.size()) return std::string(field.substr(0, field.find('/')));
  const std::string_view rest = long_names.substr(*offset);
  return std::string(rest.substr(0, rest.find("/\n")));
}

std::vector<FileMark> member_marks(ByteView archive, const fs::path& folder) {
  constexpr std::uint64_t header_size = 60;
  const bool is_thin = archive.text().starts_with(thin_archive_magic);
  std::vector<FileMark> marks;
  std::string_view long_names;
  for (std::uint64_t at = archive_magic.size(); archive.contains(at, header_size);) {
    const std::string_view header = archive.sub(at, header_size).text();
    const std::string_view field = trim(header.substr(0, 16));
    const auto size = parse_number(trim(header.substr(48, 10)));
    at += header_size;
    const bool is_table = field == "/" || field == "//" || field == "/SYM64/";
    if (is_thin && !is_table) {
      const fs::path member = folder / member_name(field, long_names);
      if (fs::is_regular_file(member))
        marks.push_back(
            {member.filename().string(), fingerprint_of(MappedFile(member).view()), true});
      continue;
    }
    if (!size || !archive.contains(at, *size)) break;
    const ByteView content = archive.sub(at, *size);
    if (field == "//") long_names = content.text();
    if (!is_table) marks.push_back({member_name(field, long_names), fingerprint_of(content), true});
    at += *size + *size % 2;
  }
  return marks;
}

template <typename Record>
std::vector<Record> read_records(const fs::path& file) {
  std::vector<Record> records;
  if (!fs::exists(file)) return records;
  for (const std::string& line : split_lines(read_file(file))) {
    try {
      records.push_back(parse_json(line, file.string()).get<Record>());
    } catch (const Error&) {
      // A wrapper that was killed may have left half a line.
    }
  }
  return records;
}

}  // namespace

std::string fingerprint_of(ByteView bytes) {
  const std::size_t end_size = std::min<std::size_t>(bytes.size(), 8192);
  Sha256 hash;
  hash.field(std::to_string(bytes.size()));
  hash.update(bytes.sub(0, end_size)).update(bytes.from(bytes.size() - end_size));
  return hash.finish().hex().substr(0, 16);
}

std::vector<FileMark> marks_of(const fs::path& file) {
  const MappedFile mapped(file);
  const std::string_view text = mapped.view().text();
  if (text.starts_with(archive_magic) || text.starts_with(thin_archive_magic))
    return member_marks(mapped.view(), file.parent_path());
  return {{file.filename().string(), fingerprint_of(mapped.view())}};
}

fs::path made_files_file(const fs::path& work_folder) {
  return work_folder / "made-files";
}

fs::path failed_calls_file(const fs::path& work_folder) {
  return work_folder / "tmp/failed-calls";
}

std::vector<MadeFile> read_made_files(const fs::path& work_folder) {
  return read_records<MadeFile>(made_files_file(work_folder));
}

std::vector<FailedCall> read_failed_calls(const fs::path& work_folder) {
  std::vector<FailedCall> calls = read_records<FailedCall>(failed_calls_file(work_folder));
  for (FailedCall& call : calls) call.diagnostics = mask_secrets(call.diagnostics);
  return calls;
}

}  // namespace felloe::wrapper
