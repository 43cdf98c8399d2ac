// Why a build must stay on this machine: a secret in what would leave it. The scan's verdict does
// not decide that, since the scan may be off or lenient. Only scan.exclude and scan.baseline do.
// Each reason is one line, such as "demo/a.py holds the value of TOKEN".
#pragma once

#include "run/run.hpp"

namespace felloe::run {

// What the build's jobs found in its wheel, extra outputs and symbols.
Strings known_leaks(const Run& run, std::size_t build);

// Those, and what a search finds now in all that no scan has read. `inputs` has the trees that
// would go with the wheel, each by the folder that it is reported as.
Strings find_leaks(const Run& run, std::size_t build, const Variables& inputs);

constexpr const char* leak_hint =
    "keep the secret out of it and build again, or accept the finding in scan.exclude";

}  // namespace felloe::run
