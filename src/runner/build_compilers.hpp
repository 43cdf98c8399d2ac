// A test's requirement that has no wheel is compiled, and has to load on the test's C library.
#pragma once

#include "environment/environment.hpp"

namespace felloe::runner {

// The same virtual environment with the compilers of the build, where those are for that library.
tools::Venv with_build_compilers(const environment::Environment& environment,
                                 const tools::Venv& venv);

}  // namespace felloe::runner
