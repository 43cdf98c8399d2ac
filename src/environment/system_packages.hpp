// What a call of yum, dnf or apt-get means in the conda environment. data/system_packages.toml has
// the names.
#pragma once

#include "environment/settings.hpp"

namespace felloe::environment {

// The names that the call installs; none for one that only looks after the system, such as
// `update`. Throws for a call that felloe cannot answer, such as `search`.
Strings packages_to_install(const Strings& arguments);

// The conda-forge packages for a distribution's name; none where every build has it already.
// `own_names` is `environment.system-packages`. Throws for a name that is not known.
Strings conda_packages_for(const std::string& name, const Variables& own_names);

// Adds the packages, or the compilers, that these names stand for.
void add_system_packages(Settings& settings, const Strings& names);

}  // namespace felloe::environment
