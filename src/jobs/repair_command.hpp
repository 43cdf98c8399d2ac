// `repair.command`: a project's own repair, which runs where the wheel was built.
#pragma once

#include "environment/environment.hpp"

namespace felloe::jobs {

// Moves `wheel` out of {output}, and runs the commands, which have to leave a wheel there. `linked`
// are the folders that the build's linker was given.
void run_repair_command(const Strings& commands, const fs::path& wheel,
                        const std::vector<fs::path>& linked, environment::Environment& environment);

}  // namespace felloe::jobs
