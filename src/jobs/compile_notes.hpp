// What a job can say of its compiles: which took longest, and why ccache did not have them.
#pragma once

#include "jobs/resources.hpp"

namespace felloe::jobs {

// Puts that into the journal. `name` tells which earlier job of the project to compare with.
void note_compiles(const std::string& name, const Resources& resources);

}  // namespace felloe::jobs
