// Runs a test for another architecture under qemu, with the oldest runtime that the tag promises.
#pragma once

#include "runner/old_runtime.hpp"
#include "runner/runner.hpp"

namespace felloe::runner {

class QemuRunner : public Runner {
 public:
  QemuRunner(tools::Provisioner& provisioner, const environment::Settings& settings);

  // Installs what the constructor needs.
  static void install(tools::Provisioner& provisioner, const environment::Settings& settings);

  std::string name() const override { return "qemu"; }
  fs::path base_python() const override { return runtime_.native_python; }
  Strings install_arguments() const override { return runtime_.install_arguments; }
  void activate(const tools::Venv& venv, Variables& variables) const override;

 private:
  OldRuntime runtime_;
  fs::path qemu_;
};

}  // namespace felloe::runner
