// Why a user's command failed, going by what the shell and the kernel said of it.
#pragma once

#include "base/error.hpp"
#include "environment/settings.hpp"

namespace felloe::environment {

// The script that a shell or Python, in this line of its output, says it cannot open.
std::optional<std::string> unopened_script(const std::string& line);

struct FailedCommand {
  std::string what;     // "build.before"
  std::string outcome;  // "exited with code 127"
  std::string output;
  fs::path folder;               // where it started
  std::optional<Error> refusal;  // by a stand-in
};

// It has no hint where the cause is not known.
Error explain_failure(const FailedCommand& failed, const Request& request);

}  // namespace felloe::environment
