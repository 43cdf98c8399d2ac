// Whether a repaired wheel is what its build asked for.
#pragma once

#include "engine/job.hpp"
#include "recipe/build.hpp"
#include "repair/repair.hpp"

namespace felloe::pipeline {

// Throws where it is not. Adds warnings, and the output "c++" where the wheel needs libstdc++.
void check_against_build(const wheel::Wheel& wheel, const repair::RepairResult& repaired,
                         const recipe::Build& build, engine::Result& result);

}  // namespace felloe::pipeline
