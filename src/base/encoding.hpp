// Encodings for URLs, HTML pages and records: percent-encoding, base64 and times.
#pragma once

#include <ctime>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.hpp"

namespace felloe {

// Leaves letters, digits, -._~ and the characters of `kept`.
std::string percent_encoded(std::string_view text, std::string_view kept = {});
std::string html_escaped(std::string_view text);

std::string to_base64(ByteView bytes);
// URL-safe and unpadded, as RECORD spells a digest.
std::string to_base64url(ByteView bytes);
// Takes either alphabet, with or without padding and line ends.
std::optional<std::string> from_base64(std::string_view text);

bool is_lower_hex(std::string_view text);

// `format` is strftime's; by default RFC 3339.
std::string utc_text(std::time_t time, const char* format = "%Y-%m-%dT%H:%M:%SZ");

}  // namespace felloe
