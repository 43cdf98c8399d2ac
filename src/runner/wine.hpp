// Runs a test on conda-forge's Windows Python under this machine's wine.
//
// uv fills a Linux virtual environment with Windows wheels, which then becomes a Windows one. Its
// `bin/python` starts wine, so shell commands and installed scripts work as they are. Each test has
// a wine server of its own, over one shared copy of the Windows folder.
#pragma once

#include "runner/runner.hpp"

namespace felloe::runner {

// Nothing where it is not installed: conda-forge does not have it.
std::optional<fs::path> find_wine();

class WineRunner : public Runner {
 public:
  // Installs the Python, and has wine make its Windows folder.
  explicit WineRunner(const environment::Environment& environment);

  std::string name() const override { return "wine"; }
  fs::path base_python() const override { return environment_.python(); }
  Strings install_arguments() const override { return environment_.target_install_arguments(); }
  // It also starts the server, which ends with the job's other processes.
  void activate(const tools::Venv& venv, Variables& variables) const override;

 private:
  void use_windows_layout(const tools::Venv& venv) const;

  const environment::Environment& environment_;
  fs::path wine_;
  fs::path windows_python_;
  fs::path shared_prefix_;
};

}  // namespace felloe::runner
