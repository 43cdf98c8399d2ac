// What a CI machine must have for a build, by the system that it is for.
#pragma once

#include "recipe/build.hpp"

namespace felloe::ci {

// Whether a runner with these labels is a Windows machine that runs this build itself.
bool runs_on_windows(const recipe::Build& build, const Strings& labels);

// Programs that a Linux runner needs and felloe does not install. Each is in the Debian package of
// its name.
Strings system_programs(const recipe::Build& build);

// The hosted machine that runs its tests as bundles; empty where the one that builds it can.
std::string hosted_tester(const recipe::Build& build);

}  // namespace felloe::ci
