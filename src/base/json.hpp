// JSON. Parse and print through these functions, so that both are compiled once.
#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>

#include "base/format.hpp"
#include "base/json_fwd.hpp"

namespace felloe {

// `origin` names the text in an error.
Json parse_json(std::string_view text, std::string_view origin);
Json read_json(const fs::path& path);

// Indented, with a final newline. Bytes that are not UTF-8 become U+FFFD.
std::string pretty_json(const Json& value);
std::string compact_json(const Json& value);

}  // namespace felloe
