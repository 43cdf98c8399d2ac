// What the scans of a run found, as SARIF.
#pragma once

#include "base/format.hpp"

namespace felloe::report {

// `folder` is an output folder. Builds that their scan failed are included.
std::string sarif_of_run(const fs::path& folder, bool only_open = false);

}  // namespace felloe::report
