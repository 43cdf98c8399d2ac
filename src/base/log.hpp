// A job's diagnostics, and the output of the programs that it runs. Both pass a mask on their way
// to standard error, so that no secret reaches a log.
#pragma once

#include <string>
#include <string_view>

#include "base/process.hpp"
#include "base/secret.hpp"

namespace felloe {

// A line that starts with this names the stage that a job has reached.
constexpr std::string_view stage_mark = "==> ";
void log_stage(std::string_view stage);
void log_line(std::string_view line);

// failed_output.hpp gives the end of what it printed.
Exit run_logged(const Command& command);
// Throws "WHAT exited with code N" unless the command succeeds.
void run_checked(const Command& command, std::string_view what);

}  // namespace felloe
