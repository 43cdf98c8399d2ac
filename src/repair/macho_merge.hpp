// Joins the wheels for the two kinds of Mac into one for both.
#pragma once

#include "wheel/wheel.hpp"

namespace felloe::repair {

// Adds `other` to `wheel`, retags it, and returns the warnings. A member that is no binary must be
// the same in both, unless a glob of `take_first` matches it.
Strings merge_into_universal(wheel::Wheel& wheel, const wheel::Wheel& other,
                             const Strings& take_first);

}  // namespace felloe::repair
