#include "base/secret.hpp"

#include <algorithm>

#include "base/url_login.hpp"

namespace felloe {
namespace {

constexpr std::string_view mask = "***";

Strings& secrets() {
  static Strings values;
  return values;
}

std::string mask_urls(std::string text) {
  const std::vector<UrlLogin> logins = find_logins(text);
  for (auto url = logins.rbegin(); url != logins.rend(); ++url)
    text.replace(url->at, url->login.size(), mask);
  return text;
}

}  // namespace

void add_secret(const Secret& value) {
  // Output is masked line by line, so each line of a value is a secret of its own.
  for (const std::string& line : split_lines(value.reveal())) {
    const std::string plain(trim(line));
    if (plain.size() < 4) continue;
    // Commands are shown with the quoting of a shell, and settings with that of TOML.
    for (const std::string& spelling :
         {plain, replace_all(plain, "'", "'\\''"),
          replace_all(replace_all(plain, "\\", "\\\\"), "\"", "\\\"")}) {
      if (!has(secrets(), spelling)) secrets().push_back(spelling);
    }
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
