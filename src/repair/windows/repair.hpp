// repair::repair for a Windows wheel.
#pragma once

#include "repair/repair.hpp"

namespace felloe::repair::windows {

// Whether the wheel, or the platform that is asked for, is one of Windows.
bool applies(const wheel::Wheel& wheel, const RepairOptions& options);

RepairResult repair(wheel::Wheel& wheel, const RepairOptions& options);

}  // namespace felloe::repair::windows
