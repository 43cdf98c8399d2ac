// A few sentences on how a wheel differs from that of the last release, for whoever signs it off.
#pragma once

#include "wheel/wheel.hpp"

namespace felloe::diff {

// The first names the earlier wheel.
Strings describe_changes(const wheel::Wheel& before, const wheel::Wheel& after);

}  // namespace felloe::diff
