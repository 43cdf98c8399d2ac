#include "wheel/metadata.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "binary/limit.hpp"
#include "wheel/name.hpp"

namespace felloe::wheel {

constexpr Limit header_limit{100'000, "metadata fields"};

Metadata Metadata::parse(std::string_view text) {
  Metadata metadata;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    const std::size_t key_end = line.find_first_of(": \t\r\n");
    if ((line[0] == ' ' || line[0] == '\t') && !metadata.headers_.empty()) {
      metadata.headers_.back().lines += line;
    } else if (key_end != std::string_view::npos && line[key_end] == ':') {
      metadata.headers_.push_back({to_lower(line.substr(0, key_end)), std::string(line)});
      header_limit.check(metadata.headers_.size());
    } else {
      break;
    }
    text.remove_prefix(line.size());
  }
  metadata.body_ = text;
  return metadata;
}

std::optional<std::string> Metadata::get(std::string_view key) const {
  const Strings values = get_all(key);
  if (values.empty()) return std::nullopt;
  return values.front();
}

Strings Metadata::get_all(std::string_view key) const {
  const std::string lower = to_lower(key);
  Strings values;
  for (const Header& header : headers_) {
    if (header.key != lower) continue;
    const std::string unfolded = replace_all(replace_all(header.lines, "\r\n", "\n"), "\n", "");
    values.emplace_back(trim(std::string_view(unfolded).substr(key.size() + 1)));
  }
  return values;
}

void Metadata::set_all(std::string_view key, const Strings& values) {
  if (get_all(key) == values) return;
  const std::string lower = to_lower(key);
  const char* ending = !headers_.empty() && headers_[0].lines.ends_with("\r\n") ? "\r\n" : "\n";
  std::vector<Header> added;
  for (const std::string& value : values) {
    if (value.find_first_of("\r\n") != std::string::npos) fail("{} must be a single line", key);
    added.push_back({lower, fmt::format("{}: {}{}", key, value, ending)});
  }
  if (!headers_.empty() && !headers_.back().lines.ends_with('\n')) headers_.back().lines += ending;
  // A body that starts with white space would now be read as continuing the new header.
  if (body_.starts_with(' ') || body_.starts_with('\t')) body_.insert(0, ending);
  const auto place = std::ranges::find(headers_, lower, &Header::key) - headers_.begin();
  std::erase_if(headers_, [&](const Header& header) { return header.key == lower; });
  headers_.insert(headers_.begin() + place, added.begin(), added.end());
}

std::string Metadata::text() const {
  std::string out;
  for (const Header& header : headers_) out += header.lines;
  return out + body_;
}

std::string requirement_name(std::string_view requirement) {
  const std::string_view text = trim(requirement);
  const std::string_view name = text.substr(0, text.find_first_of(" \t[(<>=!~;@"));
  if (!is_valid_name(name)) {
    fail("the requirement '{}' does not start with the name of a distribution", requirement);
  }
  return normalize_name(name);
}

}  // namespace felloe::wheel
