// The steps of an audit or a repair, for PE files.
#pragma once

#include "linkage/wheel_linkage.hpp"

namespace felloe::linkage {

std::unique_ptr<WheelLinkage> open_pe_wheel(const wheel::Wheel& wheel, OpenOptions options);

}  // namespace felloe::linkage
