// The steps of an audit or a repair, for Mach-O files.
#pragma once

#include "linkage/wheel_linkage.hpp"

namespace felloe::linkage {

std::unique_ptr<WheelLinkage> open_macho_wheel(const wheel::Wheel& wheel, OpenOptions options);

}  // namespace felloe::linkage
