#include "wheel/record.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "zip/format.hpp"

namespace felloe::wheel {
namespace {

constexpr std::size_t longest_field = 16 << 10;

// Takes one field from the front of `text`, up to its comma or the end of its line.
std::string take_field(std::string_view& text) {
  std::string field;
  for (bool first = true; text.starts_with('"'); first = false) {
    const std::size_t close = text.find('"', 1);
    if (close > longest_field) fail("a quotation mark is never closed");
    field += text.substr(first ? 1 : 0, first ? close - 1 : close);
    if (field.size() > longest_field) fail("a field is longer than any name");
    text.remove_prefix(close + 1);
  }
  const auto end =
      std::ranges::find_if(text, [](char c) { return c == ',' || c == '\r' || c == '\n'; });
  const std::size_t length = end - text.begin();
  if (length > longest_field) fail("a field is longer than any name");
  field += text.substr(0, length);
  text.remove_prefix(length);
  return field;
}

RecordRow parse_row(std::string_view& text) {
  Strings fields{take_field(text)};
  for (const std::size_t before = text.size(); text.starts_with(',');) {
    if (before - text.size() > 2 * longest_field) fail("it has too many fields");
    text.remove_prefix(1);
    fields.push_back(take_field(text));
  }
  if (fields.size() < 3) fail("it needs a path, a hash and a size");
  // More fields come from writers that do not quote the commas in a name.
  RecordRow row{.hash = std::move(fields[fields.size() - 2]), .size = std::move(fields.back())};
  fields.resize(fields.size() - 2);
  row.path = join(fields, ",");
  return row;
}

bool spells(std::string_view text, ByteView digest) {
  const std::string usual = to_base64url(digest);
  if (text == usual) return true;
  return replace_all(replace_all(replace_all(text, "=", ""), "+", "-"), "/", "_") == usual ||
         to_lower(text) == to_hex(digest);
}

}  // namespace

void read_record(std::string_view text, const std::function<void(RecordRow)>& take_row) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  for (std::size_t number = 1;; ++number) {
    text.remove_prefix(std::min(text.find_first_not_of("\r\n"), text.size()));
    if (text.empty()) return;
    try {
      take_row(parse_row(text));
    } catch (const Error& error) {
      throw error.within(fmt::format("row {} of RECORD", number));
    }
  }
}

std::string record_line(const RecordRow& row) {
  const bool plain = !contains(row.path, ",") && !contains(row.path, "\"");
  const std::string path = plain ? row.path : '"' + replace_all(row.path, "\"", "\"\"") + '"';
  return fmt::format("{},{},{}\n", path, row.hash, row.size);
}

std::string record_hash(const Digest& sha256) {
  return "sha256=" + to_base64url(sha256.view());
}

void check_record_hash(std::string_view recorded, const Digest& sha256,
                       const std::function<ByteView()>& content) {
  const auto halves = split_once(recorded, "=");
  const std::string algorithm = to_lower(halves ? halves->first : "");
  Bytes digest(sha256.bytes.begin(), sha256.bytes.end());
  if (algorithm == "sha384") {
    digest = sha384(content());
  } else if (algorithm == "sha512") {
    digest = sha512(content());
  } else if (algorithm != "sha256") {
    fail("its hash in RECORD, '{}', is not sha256, sha384 or sha512", zip::printable(recorded));
  }
  if (!spells(halves->second, digest)) {
    throw Error("its content does not match its hash in RECORD", std::string(stale_record_hint));
  }
}

}  // namespace felloe::wheel
