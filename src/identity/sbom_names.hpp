// Keeps the SBOMs of a wheel true when its name or version changes.
#pragma once

#include "wheel/wheel.hpp"

namespace felloe::identity {

// In each CycloneDX file, makes the components that stand for `old_name` stand for the wheel as it
// is now. Other formats stay as they are.
void rename_in_sboms(wheel::Wheel& wheel, const wheel::WheelName& old_name);

}  // namespace felloe::identity
