// Libraries and data files that go into the wheel under their own names.
#pragma once

#include "linkage/format.hpp"
#include "linkage/inclusion.hpp"
#include "wheel/wheel.hpp"

namespace felloe::repair {

// Adds the data files to the wheel, and hands the binaries to `inclusion`. Each of `requests` is
// "SOURCE[=TARGET]", where SOURCE is a library's name, a path or a glob.
void include_files(wheel::Wheel& wheel, const linkage::Format& format,
                   linkage::Inclusion& inclusion, const Strings& requests, linkage::Report& report);

}  // namespace felloe::repair
