#include "base/url_login.hpp"

#include <charconv>

namespace felloe {
namespace {

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned byte = 0;
    const bool is_encoded =
        text[at] == '%' && at + 2 < text.size() &&
        std::from_chars(&text[at + 1], text.data() + at + 3, byte, 16).ptr == text.data() + at + 3;
    decoded += is_encoded ? static_cast<char>(byte) : text[at];
    if (is_encoded) at += 2;
  }
  return decoded;
}

}  // namespace

std::string UrlLogin::user() const {
  return percent_decoded(login.substr(0, login.find(':')));
}

std::string UrlLogin::password() const {
  const auto parts = split_once(login, ":");
  return parts ? percent_decoded(parts->second) : "";
}

std::vector<UrlLogin> find_logins(std::string_view text) {
  std::vector<UrlLogin> found;
  for (std::size_t at = text.find("://"); at != text.npos; at = text.find("://", at + 3)) {
    const std::size_t start = at + 3;
    const std::string_view authority =
        text.substr(start, text.find_first_of("/ \t\r\n\"'<>", start) - start);
    const std::size_t login_end = authority.rfind('@');
    if (login_end == text.npos) continue;
    const std::string_view before = text.substr(0, at);
    const std::size_t scheme_start = before.find_last_not_of("abcdefghijklmnopqrstuvwxyz+") + 1;
    found.push_back({std::string(before.substr(scheme_start)),
                     std::string(authority.substr(0, login_end)),
                     std::string(authority.substr(login_end + 1)), start});
  }
  return found;
}

}  // namespace felloe
