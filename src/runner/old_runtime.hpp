// A Python that runs on the oldest glibc and libstdc++ that a tag promises.
//
// The virtual environment gets a copy of the interpreter that names the old loader and libraries.
// Starting Python through `ld.so` was rejected: it crashes on glibc 2.17, and child processes
// would run on the host's loader. The versions are in data/runtimes.toml.
#pragma once

#include "environment/settings.hpp"
#include "tools/provisioner.hpp"

namespace felloe::runner {

struct OldRuntime {
  fs::path native_python;  // for this machine; the installer runs it
  fs::path target_python;  // for the target's architecture; it may be the same
  fs::path sysroot;
  fs::path loader;
  Strings library_folders;
  // These are loaded first, so that no library's own search path brings newer ones.
  Strings first_libraries;
  Strings install_arguments;  // these make uv choose wheels that run on it

  // Writes a copy of the target's interpreter that runs on this runtime.
  void write_interpreter(const fs::path& file) const;
};

// Where conda-forge has no glibc of the tag's own version, the next newer one serves.
tools::CondaRequest old_runtime_request(const Target& target);

OldRuntime install_old_runtime(tools::Provisioner& provisioner,
                               const environment::Settings& settings);

}  // namespace felloe::runner
