#include "wheel/name.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "wheel/version.hpp"

namespace felloe::wheel {
namespace {

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_alphanumeric(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool is_separator(char c) {
  return c == '-' || c == '_' || c == '.';
}

Strings sorted_set(Strings items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
  return items;
}

[[noreturn]] void refuse(std::string_view file_name, const std::string& cause) {
  throw Error(fmt::format("'{}' is not the name of a wheel: {}", file_name, cause),
              "a wheel is named like demo-1.0-cp312-cp312-linux_x86_64.whl");
}

Strings parse_tags(std::string_view file_name, std::string_view field) {
  Strings tags = split(field, ".");
  if (tags.empty() || !std::ranges::all_of(tags, is_valid_name)) {
    refuse(file_name, fmt::format("'{}' is not a set of tags", field));
  }
  return tags;
}

}  // namespace

bool is_valid_name(std::string_view name) {
  return !name.empty() && is_alphanumeric(name.front()) && is_alphanumeric(name.back()) &&
         std::ranges::all_of(name, [](char c) { return is_alphanumeric(c) || is_separator(c); });
}

std::string normalize_name(std::string_view name) {
  std::string out;
  for (const char c : to_lower(name)) {
    if (!is_separator(c)) {
      out += c;
    } else if (!out.ends_with('-')) {
      out += '-';
    }
  }
  return out;
}

std::string escape_name(std::string_view name) {
  return replace_all(normalize_name(name), "-", "_");
}

void check_build_tag(std::string_view tag) {
  const auto fits = [](char c) { return is_alphanumeric(c) || c == '.' || c == '_'; };
  if (tag.empty() || !is_digit(tag[0]) || !std::ranges::all_of(tag, fits)) {
    fail("the build tag '{}' must start with a digit, and have only letters, digits, . and _", tag);
  }
}

WheelName WheelName::parse(std::string_view file_name) {
  constexpr std::string_view suffix = ".whl";
  if (!file_name.ends_with(suffix)) refuse(file_name, "it does not end in .whl");
  const Strings fields = split(file_name.substr(0, file_name.size() - suffix.size()), "-");
  const std::size_t count = fields.size();
  if (count != 5 && count != 6) refuse(file_name, "it needs five or six fields, joined by dashes");
  if (!is_valid_name(fields[0])) refuse(file_name, "the distribution's name is not valid");
  if (!Version::try_parse(fields[1])) refuse(file_name, "the version is not valid");
  if (count == 6 && (fields[2].empty() || !is_digit(fields[2][0]))) {
    refuse(file_name, "a build tag must start with a digit");
  }
  return {.distribution = fields[0],
          .version = fields[1],
          .build = count == 6 ? fields[2] : "",
          .python_tags = parse_tags(file_name, fields[count - 3]),
          .abi_tags = parse_tags(file_name, fields[count - 2]),
          .platform_tags = parse_tags(file_name, fields[count - 1])};
}

std::string WheelName::file_name() const {
  Strings fields{distribution, version};
  if (!build.empty()) fields.push_back(build);
  for (const Strings* set : {&python_tags, &abi_tags, &platform_tags}) {
    fields.push_back(join(sorted_set(*set), "."));
  }
  return join(fields, "-") + ".whl";
}

Strings WheelName::tags() const {
  Strings all;
  for (const std::string& python : python_tags) {
    for (const std::string& abi : abi_tags) {
      for (const std::string& platform : platform_tags) {
        all.push_back(join({python, abi, platform}, "-"));
      }
    }
  }
  return sorted_set(all);
}

}  // namespace felloe::wheel
