// Makes nvcc give the same object for the same source.
//
// nvcc names a file's private kernels and variables after a hash of its absolute path, and after a
// random number where the file has no public symbol. The names of its temporary files, which hold
// the process id, go into the object too.
#pragma once

#include "wrapper/call.hpp"

namespace felloe::wrapper {

// None unless the call compiles a single .cu file.
Strings reproducible_nvcc_flags(const Settings& settings, const Call& call,
                                const Surroundings& surroundings);

}  // namespace felloe::wrapper
