// One request through curl, whose credentials reach no argument list and no file.
#pragma once

#include "base/format.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace felloe::store {

// A line of curl's configuration; none for an empty value.
std::string curl_setting(std::string_view name, std::string_view value);

struct CurlReply : CapturedOutput {
  bool repeated = false;  // so the server may have acted on an earlier try
  Variables headers;      // of the last answer, with names in lower case; only curl() sets them
};

// Runs a command that ends in curl's arguments, with the body going to `answer`. A request is tried
// again after a time-out, a busy server's answer, or a connection that fails or breaks.
// A transfer that has stood still for `stall_seconds` counts as a time-out.
CurlReply run_curl(Command command, const fs::path& answer, unsigned stall_seconds = 300);

// The reply's `out` is the HTTP status. The user's .curlrc is not read.
// Throws where `server` cannot be reached.
CurlReply curl(const std::string& settings, const Strings& options, const fs::path& answer,
               const std::string& server);

}  // namespace felloe::store
