// What a CI machine must have for a build, by the system that it is for.
#pragma once

#include "recipe/build.hpp"

namespace felloe::ci {

// Whether a runner with these labels is a Windows machine that runs this build itself.
bool runs_on_windows(const recipe::Build& build, const Strings& labels);

// Programs that a Linux runner needs and felloe does not install. Each is in the Debian package of
// its name.
Strings system_programs(const recipe::Build& build);

}  // namespace felloe::ci
