#include "base/secret.hpp"

#include <algorithm>

namespace felloe {
namespace {

constexpr std::string_view mask = "***";

Strings& secrets() {
  static Strings values;
  return values;
}

std::string mask_urls(std::string text) {
  for (std::size_t at = text.find("://"); at != std::string::npos; at = text.find("://", at)) {
    at += 3;
    const std::size_t end = text.find_first_of("/ \t\r\n\"'<>", at);
    const std::size_t user_end = std::string_view(text).substr(at, end - at).rfind('@');
    if (user_end != std::string_view::npos) text.replace(at, user_end, mask);
  }
  return text;
}

}  // namespace

void add_secret(const Secret& value) {
  // Output is masked line by line, so each line of a value is a secret of its own.
  for (const std::string& line : split_lines(value.reveal())) {
    if (trim(line).size() >= 4) secrets().emplace_back(trim(line));
  }
  std::ranges::sort(secrets(), std::greater{}, &std::string::size);
}

std::string mask_secrets(std::string_view text) {
  std::string masked(text);
  for (const std::string& secret : secrets()) masked = replace_all(masked, secret, mask);
  return mask_urls(std::move(masked));
}

Json mask_texts(Json json) {
  if (json.is_string()) return mask_secrets(json.text());
  if (json.is_array()) {
    for (Json& item : json.elements()) item = mask_texts(std::move(item));
  } else if (json.is_object()) {
    for (auto& [name, value] : json.items()) value = mask_texts(std::move(value));
  }
  return json;
}

Json to_json(const Secret& secret) {
  return secret.empty() ? "" : mask;
}

void from_json(const Json& /*json*/, Secret& secret) {
  secret = {};
}

}  // namespace felloe
