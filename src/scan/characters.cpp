#include "scan/characters.hpp"

#include "base/encoding.hpp"

namespace felloe::scan {

bool is_percent_escape(std::string_view text, std::size_t at) {
  return text[at] == '%' && at + 2 < text.size() && is_hex(text[at + 1]) && is_hex(text[at + 2]);
}

std::string percent_decoded(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (is_percent_escape(text, i)) {
      out += static_cast<char>(std::stoi(std::string(text.substr(i + 1, 2)), nullptr, 16));
      i += 2;
    } else {
      out += text[i];
    }
  }
  return out;
}

std::string base64_decoded(std::string_view text) {
  text = leading(text, [](char c) { return c != '=' && is_base64(c); });
  if (text.size() % 4 == 1) text.remove_suffix(1);  // it holds no whole byte
  return from_base64(text).value_or("");
}

}  // namespace felloe::scan
