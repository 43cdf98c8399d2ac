// Whether a build gets conda-forge's Rust.
#pragma once

#include "recipe/resolve.hpp"
#include "recipe/settings.hpp"

namespace felloe::recipe {

// Leaves `environment.rust` true or unset.
void decide_rust(Build& build, const Settings& settings, const ProjectQueries& queries);

}  // namespace felloe::recipe
