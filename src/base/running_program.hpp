// The file that this process runs.
#pragma once

#include "base/format.hpp"

namespace felloe {

// A path that reads as the running program, even after an upgrade has replaced its file. Only this
// process can use it.
fs::path running_program();

// The name that felloe's file needs on this system.
extern const char* const program_file_name;

}  // namespace felloe
