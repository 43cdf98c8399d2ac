// What users of an earlier release would miss in a wheel, as findings of the group `release`.
#pragma once

#include "scan/scan.hpp"
#include "wheel/wheel.hpp"

namespace felloe::diff {

// A finding's path is a member of `before`, or empty. The findings are not judged.
scan::Findings find_losses(const wheel::Wheel& before, const wheel::Wheel& after);

// A sentence for each platform and Python that `before` promises and `after` does not. Platforms
// and Pythons that another wheel of the release would serve are not counted.
Strings lost_tags(const wheel::WheelName& before, const wheel::WheelName& after);

}  // namespace felloe::diff
