// The GPU and the CPU of this machine.
#pragma once

#include "model/build_id.hpp"
#include "recipe/choices.hpp"

namespace felloe::runner {

// Whether this process may use a GPU of the accelerator's maker; for `cpu`, of any maker.
bool has_gpu(AcceleratorKind kind);

// The features of the CPU level that this machine lacks.
Strings missing_cpu_features(recipe::CpuLevel level);

}  // namespace felloe::runner
