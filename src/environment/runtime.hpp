// A Python that runs on the oldest glibc and libstdc++ that a tag promises.
//
// The virtual environment gets a copy of the interpreter that names the old loader and libraries.
// Starting Python through `ld.so` was rejected: it crashes on glibc 2.17, and child processes
// would run on the host's loader. A foreign architecture runs under qemu.
#pragma once

#include "environment/environment.hpp"

namespace felloe::environment {

class OldRuntime {
 public:
  // Installs it. Where conda-forge has no glibc of the tag's own version, the next newer one
  // serves.
  OldRuntime(tools::Provisioner& provisioner, const recipe::Build& build);

  // The interpreter to make the virtual environment with.
  const fs::path& base_python() const { return base_python_; }
  // As uv spells the runtime: "x86_64-manylinux_2_28".
  const std::string& platform() const { return platform_; }
  // Call it after all installs: the installer cannot run a foreign interpreter.
  void take_over(const tools::Venv& venv) const;

 private:
  void patch_interpreter(const fs::path& python) const;

  std::string architecture_;
  std::string platform_;
  fs::path base_python_;
  fs::path target_python_;
  fs::path emulator_;
  fs::path sysroot_;
  Strings folders_;
};

// The features of the CPU level that this machine lacks.
Strings missing_cpu_features(const std::string& cpu_level);

}  // namespace felloe::environment
