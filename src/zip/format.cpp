#include "zip/format.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "base/error.hpp"
#include "base/text.hpp"

namespace felloe::zip {
namespace {

constexpr std::size_t longest_name = 4096;

// The length of the character that starts `text`, or 0 unless it is printable, well-formed UTF-8.
std::size_t character_length(std::string_view text) {
  const auto first = static_cast<std::uint8_t>(text[0]);
  if (first < 0x80) return first >= 0x20 && first != 0x7f ? 1 : 0;
  std::size_t length = 2;
  if (first >= 0xe0) length = 3;
  if (first >= 0xf0) length = 4;
  if (first < 0xc2 || first > 0xf4 || text.size() < length) return 0;
  std::uint32_t point = first & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    point = point << 6 | (next & 0x3f);
  }
  const std::uint32_t lowest = std::array{0x80U, 0x800U, 0x10000U}.at(length - 2);
  const bool surrogate = point >= 0xd800 && point <= 0xdfff;
  return point >= lowest && point <= 0x10ffff && !surrogate ? length : 0;
}

bool is_printable(std::string_view text) {
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

bool is_absolute(std::string_view name) {
  return name.starts_with('/') || glob_match("[a-zA-Z]:", name.substr(0, 2));
}

}  // namespace

DosTime dos_time(std::int64_t seconds_since_1970) {
  using namespace std::chrono;
  constexpr sys_seconds first = sys_days(1980y / January / 1);
  constexpr sys_seconds last = sys_days(2108y / January / 1) - 2s;
  const sys_seconds moment = std::clamp(sys_seconds(seconds(seconds_since_1970)), first, last);
  const year_month_day date(floor<days>(moment));
  const hh_mm_ss clock(moment - floor<days>(moment));
  const auto years = static_cast<unsigned>(static_cast<int>(date.year()) - 1980);
  return years << 25 | static_cast<unsigned>(date.month()) << 21 |
         static_cast<unsigned>(date.day()) << 16 |
         static_cast<unsigned>(clock.hours().count() << 11 | clock.minutes().count() << 5 |
                               clock.seconds().count() / 2);
}

std::string printable(std::string_view name) {
  std::string out;
  while (!name.empty()) {
    const std::size_t length = character_length(name);
    if (length == 0) out += fmt::format("\\x{:02x}", static_cast<std::uint8_t>(name[0]));
    out += name.substr(0, length);
    name.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

std::string clean_name(std::string_view name) {
  if (name.size() > longest_name) {
    fail("the name '{}...' is longer than the limit of {} bytes", printable(name.substr(0, 60)),
         longest_name);
  }
  if (!is_printable(name)) fail("the name '{}' is not printable UTF-8", printable(name));
  const std::string path = replace_all(name, "\\", "/");
  Strings parts = split(path, "/");
  if (is_absolute(path) || has(parts, "..")) {
    fail("the name '{}' escapes the folder that the archive is unpacked in", name);
  }
  std::erase_if(parts, [](const std::string& part) { return part.empty() || part == "."; });
  return join(parts, "/");
}

}  // namespace felloe::zip
