// felloe as cargo's RUSTC_WRAPPER. Flags that are added here reach every crate, and leave the
// project's own `rustflags` alone, which a variable would replace.
#pragma once

#include "wrapper/settings.hpp"

namespace felloe::wrapper {

// `words` are the compiler and its arguments. Of the settings' flags, `first` go to each call that
// names a target, and `last` to each crate that cargo compiles.
[[noreturn]] void run_rustc(const Settings& settings, const Strings& words);

}  // namespace felloe::wrapper
