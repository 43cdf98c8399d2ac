#include "base/encoding.hpp"

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe {
namespace {

constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::string_view letters_and_digits = base64_digits.substr(0, 62);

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

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes;
  unsigned pending = 0;
  int bits = 0;
  for (const char c : text.substr(0, text.find_last_not_of("=\r\n") + 1)) {
    if (c == '\n' || c == '\r') continue;
    const std::size_t digit = base64_digits.find(c == '-' ? '+' : c == '_' ? '/' : c);
    if (digit == std::string_view::npos) return std::nullopt;
    pending = (pending << 6 | digit) & 0xffff;
    if ((bits += 6) >= 8) bytes += static_cast<char>(pending >> (bits -= 8));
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
