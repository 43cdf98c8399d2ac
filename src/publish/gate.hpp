// What speaks against publishing a build. Each answer is a clause such as "it has not been
// scanned".
#pragma once

#include "model/records.hpp"

namespace felloe::publish {

// For a build that delivered no wheel.
std::string why_there_is_no_wheel(const BuildEntry& build);

// For one that did. Only the wheel's own record counts as proof of a scan or a test. `branches` are
// the globs of publish.branches, and allow all where there are none.
Strings objections_to(const BuildEntry& build, const BuildRecord& record, const Strings& branches);

}  // namespace felloe::publish
