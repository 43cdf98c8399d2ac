// One request through curl, whose credentials reach no argument list and no file.
#pragma once

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe::store {

// A line of curl's configuration; none for an empty value.
std::string curl_setting(std::string_view name, std::string_view value);

// Returns the HTTP status, with the body in `answer`. Throws where `server` cannot be reached.
std::string curl(const std::string& settings, const Strings& options, const fs::path& answer,
                 const std::string& server);

}  // namespace felloe::store
