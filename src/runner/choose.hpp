// Which runner serves a test.
#pragma once

#include "environment/settings.hpp"

namespace felloe::runner {

enum class RunnerKind { native, old_glibc, qemu, wine, foreign, none };

// `machine` is the architecture that felloe runs on.
RunnerKind choose_runner(const environment::Settings& settings, recipe::TestRuntime runtime,
                         bool uses_gpu, Arch machine);

}  // namespace felloe::runner
