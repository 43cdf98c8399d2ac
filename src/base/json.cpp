#include "base/json.hpp"

#include "base/error.hpp"
#include "base/file.hpp"

namespace felloe {

Json parse_json(std::string_view text, std::string_view origin) {
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    fail("{} is not valid JSON: {}", origin, error.what());
  }
}

Json read_json(const fs::path& path) {
  return parse_json(read_file(path), path.string());
}

std::string pretty_json(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string compact_json(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace felloe
