// Classes of ASCII characters, runs of them, and lenient decoders for text found in a wheel.
#pragma once

#include <string>
#include <string_view>

namespace felloe::scan {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}
constexpr bool is_lower(char c) {
  return c >= 'a' && c <= 'z';
}
constexpr bool is_alnum(char c) {
  return is_digit(c) || is_upper(c) || is_lower(c);
}
constexpr bool is_word(char c) {
  return is_alnum(c) || c == '_';
}
constexpr bool is_hex(char c) {
  return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}
constexpr bool is_base64(char c) {
  return is_alnum(c) || c == '+' || c == '/' || c == '=';
}
constexpr bool is_visible(char c) {
  return c > ' ' && c < 0x7f;
}
constexpr bool is_one_of(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

// The longest start of `text` whose characters all fit.
template <typename Fits>
std::string_view leading(std::string_view text, Fits fits) {
  std::size_t length = 0;
  while (length < text.size() && fits(text[length])) ++length;
  return text.substr(0, length);
}

template <typename Fits>
std::string_view trailing(std::string_view text, Fits fits) {
  std::size_t start = text.size();
  while (start > 0 && fits(text[start - 1])) --start;
  return text.substr(start);
}

inline std::string_view last(std::string_view text, std::size_t count) {
  return text.substr(text.size() > count ? text.size() - count : 0);
}

// Whether "%" and two hex digits stand at `at`.
bool is_percent_escape(std::string_view text, std::size_t at);
std::string percent_decoded(std::string_view text);
// Stops at the first character that is not base64.
std::string base64_decoded(std::string_view text);

}  // namespace felloe::scan
