// Keeps the compiles and links with which CMake and Meson check the configuration. They are most of
// the wait after an edit of a small project, and ccache cannot keep them: it keeps no link, and
// each check has a folder and a target with random names.
//
// An entry holds while each path that the compiler and the linker looked up is as it was. A check
// that failed is never kept, since a full disk would then switch a feature off in later builds too.
#pragma once

#include "base/process.hpp"
#include "wrapper/call.hpp"

namespace felloe::wrapper {

bool uses_check_cache(const Settings& settings, const Call& call, const Surroundings& surroundings);

// Runs the check, or writes the file that it wrote last time. Gives what it printed.
CapturedOutput run_check(const Settings& settings, const Call& call,
                         const Surroundings& surroundings);

}  // namespace felloe::wrapper
