// The GPU code in a wheel's binaries.
#pragma once

#include "binary/gpu/code.hpp"
#include "linkage/binary.hpp"
#include "linkage/format.hpp"

namespace felloe::audit {

struct GpuFile {
  std::string name;
  gpu::Code code;
  bool own = true;  // part of the project, not a library that was bundled with it
};

struct GpuSurvey {
  std::vector<GpuFile> files;  // those that have GPU code
  Strings unreadable;          // a line for each whose code is malformed
};

// Throws, naming the file, if the code is malformed.
gpu::Code gpu_code_of(const linkage::Binary& binary);

// Whether it is part of the project: in the wheel already, and not put there by an earlier repair.
bool is_own(const linkage::Format& format, const linkage::Binary& binary);

// With `strict`, malformed code throws.
GpuSurvey survey_gpu_code(const linkage::Format& format,
                          const std::vector<const linkage::Binary*>& binaries, bool strict);

// A line for each wanted target that is not covered. Every file of the project's own that has code
// of the target's vendor must cover it, as a kernel that is missing from one fails at its launch.
Strings missing_gpu_targets(const std::vector<GpuFile>& files, const Strings& wanted);

}  // namespace felloe::audit
