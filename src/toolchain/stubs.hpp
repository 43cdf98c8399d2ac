// A library with another's symbols and none of its code.
#pragma once

#include <functional>

#include "base/process.hpp"

namespace felloe::toolchain {

// Only the libraries of Linux have stubs.
bool can_make_stub_of(const fs::path& real);

// Writes it into `folder`, under the soname of `real`, and returns its path. Each symbol is there
// once, in the newest version that `allows` lets through. Every function returns 100, which to
// CUDA and HIP means "no device". `compiler` is the start of a command that compiles C.
fs::path make_stub(const Command& compiler, const fs::path& real, const fs::path& folder,
                   const std::function<bool(std::string_view version)>& allows);

}  // namespace felloe::toolchain
