// CUDA and ROCm: finding the toolkit, and passing the targets on.
#pragma once

#include "environment/environment.hpp"

namespace felloe::environment {

// The targets as CMake and PyTorch read them.
Variables gpu_target_variables(const recipe::Build& build);

// Checks the toolkit's version against the accelerator, and wraps its compiler.
void open_toolkit(Environment& environment, Toolchain& toolchain);

// Where a toolkit keeps its libraries, or with `stubs` the stand-ins for the driver's.
std::vector<fs::path> toolkit_library_folders(const fs::path& toolkit, bool stubs);

// Whether this process may use a GPU of the accelerator's maker; for "cpu", of any.
bool has_gpu(const std::string& accelerator);

}  // namespace felloe::environment
