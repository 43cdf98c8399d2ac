// What speaks against publishing a build. Each answer is a clause such as "it has not been
// scanned".
#pragma once

#include "model/records.hpp"
#include "recipe/build.hpp"
#include "wheel/version.hpp"

namespace felloe::publish {

// For a build that delivered no wheel.
std::string why_there_is_no_wheel(const BuildEntry& build);

// For one that did. Only the wheel's own record counts as proof of a scan or a test. `recipe` has
// the settings of that record.
Strings objections_to(const BuildEntry& build, const BuildRecord& record,
                      const recipe::Build& recipe);

// The version that a tag such as "v1.2.0" or "python/demo-1.2.0" names.
std::optional<wheel::Version> version_of_tag(const std::string& tag);

}  // namespace felloe::publish
