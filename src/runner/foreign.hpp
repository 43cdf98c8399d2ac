// Runs a test for a Linux that conda-forge has no Python for: musl, or a rarer processor.
//
// uv downloads the Python. Its C library and qemu are this machine's, as its package manager
// installs them, or lie under a folder of FELLOE_SYSROOT_PATH. The interpreter is a copy that names
// that loader and those libraries, as in old_runtime.hpp.
#pragma once

#include "runner/old_runtime.hpp"
#include "runner/runner.hpp"

namespace felloe::runner {

// The target's loader, if this machine has it.
std::optional<fs::path> find_loader(const Target& target);
// Whether programs for `arch` need qemu here, and that program if it is installed.
bool needs_qemu(Arch arch);
std::optional<fs::path> find_qemu(Arch arch);
// The packages of Debian and Ubuntu that have what `machine` lacks for the target.
Strings debian_packages_for(const Target& target, const Machine& machine);

class ForeignRunner : public Runner {
 public:
  explicit ForeignRunner(const environment::Environment& environment);
  // Installs the Python, and returns its program. Throws where none can be had.
  static fs::path install(tools::Provisioner& provisioner, const environment::Settings& settings);

  std::string name() const override { return qemu_.empty() ? "sysroot" : "qemu"; }
  fs::path base_python() const override;
  Strings install_arguments() const override { return runtime_.install_arguments; }
  tools::Venv for_compiling(const tools::Venv& venv) const override;
  void activate(const tools::Venv& venv, Variables& variables) const override;

 private:
  void write_launcher() const;

  const environment::Environment& environment_;
  OldRuntime runtime_;
  fs::path qemu_;      // empty where this CPU runs the target's code
  fs::path launcher_;  // starts the Python, in a prefix of the job's own
};

}  // namespace felloe::runner
