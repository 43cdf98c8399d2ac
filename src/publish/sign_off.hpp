// Asks the gate about an output folder, for the report. No destination is contacted.
#pragma once

#include "report/summary.hpp"

namespace felloe::publish {

report::SignOff sign_off(const fs::path& folder);

}  // namespace felloe::publish
