// felloe as the wrapper of a compiler.
#pragma once

#include "base/text.hpp"

namespace felloe::wrapper {

// Takes the wrapper's settings and then the caller's arguments. It replaces this process with the
// compiler or ccache, or else throws.
[[noreturn]] void run(Strings words);

}  // namespace felloe::wrapper
