#include "base/encoding.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe {
namespace {

constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::string_view letters_and_digits = base64_digits.substr(0, 62);
constexpr std::string_view base64url_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

std::string unpadded_base64(ByteView bytes, std::string_view digits) {
  std::string text;
  unsigned pending = 0;
  int bits = 0;
  for (const std::uint8_t byte : bytes) {
    pending = (pending << 8 | byte) & 0xffff;
    for (bits += 8; bits >= 6; bits -= 6) text += digits[pending >> (bits - 6) & 63];
  }
  if (bits > 0) text += digits[pending << (6 - bits) & 63];
  return text;
}

}  // namespace

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string out;
  for (const char c : text) {
    const std::string_view one(&c, 1);
    const bool plain =
        contains(letters_and_digits, one) || contains("-._~", one) || contains(kept, one);
    out += plain ? std::string(one) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return out;
}

std::string html_escaped(std::string_view text) {
  std::string out(text);
  for (const auto& [from, to] :
       {std::pair("&", "&amp;"), {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}}) {
    out = replace_all(out, from, to);
  }
  return out;
}

std::string to_base64(ByteView bytes) {
  std::string text = unpadded_base64(bytes, base64_digits);
  text.resize((text.size() + 3) / 4 * 4, '=');
  return text;
}

std::string to_base64url(ByteView bytes) {
  return unpadded_base64(bytes, base64url_digits);
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes;
  unsigned pending = 0;
  int bits = 0;
  for (const char c : text.substr(0, text.find_last_not_of("=\r\n") + 1)) {
    if (c == '\n' || c == '\r') continue;
    const std::size_t digit = std::min(base64_digits.find(c), base64url_digits.find(c));
    if (digit == std::string_view::npos) return std::nullopt;
    pending = (pending << 6 | digit) & 0xffff;
    bits += 6;
    if (bits >= 8) {
      bits -= 8;
      bytes += static_cast<char>(pending >> bits);
    }
  }
  if (bits == 6) return std::nullopt;
  return bytes;
}

bool is_lower_hex(std::string_view text) {
  return text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string utc_text(std::time_t time, const char* format) {
  std::string text(32, '\0');
  text.resize(std::strftime(text.data(), text.size(), format, std::gmtime(&time)));
  return text;
}

}  // namespace felloe
