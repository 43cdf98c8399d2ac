// The GPU code in a wheel's binaries.
#pragma once

#include "audit/binary.hpp"
#include "binary/gpu/code.hpp"

namespace felloe::audit {

struct GpuFile {
  std::string name;
  gpu::Code code;
  bool own = true;  // part of the project, not a library that was bundled with it
};

// Throws, naming the file, if the code is malformed.
gpu::Code gpu_code_of(const Binary& binary);

// A line for each wanted target that is not covered. Every file of the project's own that has code
// of the target's vendor must cover it, as a kernel that is missing from one fails at its launch.
Strings missing_gpu_targets(const std::vector<GpuFile>& files, const Strings& wanted);

}  // namespace felloe::audit
