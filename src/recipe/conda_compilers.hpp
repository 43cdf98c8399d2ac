// Which compiler the conda environment uses for a build. Each function sets environment.compiler,
// or refuses the build where conda-forge has no toolchain for it.
#pragma once

#include "recipe/settings.hpp"

namespace felloe::recipe {

void choose_conda_gcc(Build& build, const Settings& settings);
void choose_conda_mingw(Build& build, const Settings& settings);
// For macOS, and for the targets of zig.
void choose_conda_clang(Build& build, const Settings& settings);

}  // namespace felloe::recipe
