// Whether a repaired wheel is what its build asked for.
#pragma once

#include "engine/job.hpp"
#include "finish/repair.hpp"
#include "recipe/build.hpp"

namespace felloe::pipeline {

// Throws where it is not. Adds warnings, and the output "c++" where the wheel needs libstdc++.
void check_against_build(const wheel::Wheel& wheel, const finish::RepairResult& repaired,
                         const recipe::Build& build, engine::Result& result);

}  // namespace felloe::pipeline
