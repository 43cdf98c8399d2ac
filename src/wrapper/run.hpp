// felloe as the wrapper of a compiler.
#pragma once

#include "base/text.hpp"

namespace felloe::wrapper {

// False on Windows.
bool can_wrap_compilers();

// Takes the wrapper's settings and then the caller's arguments. It runs the compiler or ccache,
// records the outcome for the job, and ends this process as that program ended; or else throws.
[[noreturn]] void run(Strings words);

}  // namespace felloe::wrapper
