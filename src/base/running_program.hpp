// The file that this process runs.
#pragma once

#include "base/format.hpp"

namespace felloe {

// A path that reads as the running program, even after an upgrade has replaced its file. Only this
// process can use it.
fs::path running_program();

// Whether an upgrade can replace the file while it runs.
extern const bool running_program_can_be_replaced;

}  // namespace felloe
