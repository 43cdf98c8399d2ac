// What can be wrong with the PE files of a wheel.
#pragma once

#include "linkage/pe/packages.hpp"
#include "model/target.hpp"

namespace felloe::linkage {

// Faults that no layout of the DLLs mends. A repair refuses a wheel with one of the level `error`.
Findings check_imports(const Load& load, const wheel::WheelName& name, const Target& target);

// Faults that a repair mends: DLLs outside the wheel, and those in it that Windows would not find.
Findings check_layout(const Load& load, const Packages& packages);

}  // namespace felloe::linkage
