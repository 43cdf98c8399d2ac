#include "base/json.hpp"

#include "base/error.hpp"
#include "base/file.hpp"

namespace felloe {

namespace {

constexpr std::uint64_t largest_text = 64'000'000;
constexpr int deepest = 100;  // the library copies and prints by recursion

void check_size(std::uint64_t size, std::string_view origin) {
  if (size > largest_text) fail("{} passes the limit of {} bytes of JSON", origin, largest_text);
}

void check_depth(std::string_view text, std::string_view origin) {
  std::int64_t depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') quoted = !quoted;
    if (!quoted) depth += (c == '[' || c == '{') - (c == ']' || c == '}');
    if (depth > deepest) fail("{} passes the limit of {} levels of nested JSON", origin, deepest);
  }
}

}  // namespace

Json parse_json(std::string_view text, std::string_view origin) {
  check_size(text.size(), origin);
  check_depth(text, origin);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    fail("{} is not valid JSON: {}", origin, error.what());
  }
}

Json read_json(const fs::path& path) {
  if (fs::is_regular_file(path)) check_size(fs::file_size(path), path.string());
  return parse_json(read_file(path), path.string());
}

std::string pretty_json(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string compact_json(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace felloe
