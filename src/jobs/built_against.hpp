// {version:NAME} and {series:NAME}: the versions of the distributions that a wheel was built with.
#pragma once

#include "recipe/build.hpp"

namespace felloe::environment {
class Environment;
}

namespace felloe::jobs {

// The version of each distribution in that folder, by its normalised name.
Variables installed_versions(const fs::path& site_packages);

// The value of each such placeholder that `settings` use. Throws where `versions` lacks one.
Variables version_placeholders(Json settings, const Variables& versions);

// Lets the environment fill those in.
void name_versions(const Json& settings, const Variables& versions,
                   environment::Environment& environment);

recipe::Identity with_versions(const recipe::Identity& identity, const Variables& versions);

}  // namespace felloe::jobs
