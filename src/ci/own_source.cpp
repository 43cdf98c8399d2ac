#include "ci/own_source.hpp"

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/url_login.hpp"
#include "ci/dialect.hpp"

namespace felloe::ci {
namespace {

[[noreturn]] void refuse(const std::string& cause) {
  throw Error("ci.felloe " + cause,
              "write the path of felloe's wheel in your repository, URL#sha256=HASH, or "
              "git+URL@COMMIT with all 40 digits",
              ExitCode::usage);
}

bool is_hash(std::string_view text, std::size_t length) {
  return text.size() == length && is_lower_hex(text);
}

}  // namespace

Variables parse_own_source(const std::string& text) {
  for (const UrlLogin& login : find_logins(text)) {
    if (login.scheme.ends_with("http") || login.scheme.ends_with("https"))
      refuse("holds credentials, which would be written into the pipeline");
  }
  if (text.starts_with("git+")) {
    const std::size_t at = text.rfind('@');
    if (at == std::string::npos || !is_hash(text.substr(at + 1), 40))
      refuse("names no commit, and a tag or a branch can move");
    return {{"git", script_line({text.substr(4, at - 4)})}, {"commit", text.substr(at + 1)}};
  }
  if (contains(text, "://")) {
    const auto parts = split_once(text, "#sha256=");
    if (!parts || !is_hash(parts->second, 64)) refuse("is a URL with no SHA-256");
    return {{"url", script_line({std::string(parts->first)})},
            {"sha256", std::string(parts->second)}};
  }
  if (!text.ends_with(".whl") && !text.ends_with(".zip"))
    refuse(fmt::format("is \"{}\", which is no wheel; felloe is on no public index", text));
  return {{"path", script_line({text})}};
}

}  // namespace felloe::ci
