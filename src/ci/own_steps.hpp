// The steps that users add to a generated pipeline: the setting `ci.steps`.
#pragma once

#include "ci/dialect.hpp"
#include "recipe/build.hpp"

namespace felloe::ci {

// The YAML of the steps for each place that has any, by names such as "before_build". The files lie
// beside the recipe. Throws a usage error for an unknown place, or a file that is no list.
Variables read_own_steps(const recipe::Options& steps, Service service,
                         const fs::path& recipe_folder);

}  // namespace felloe::ci
