// Runs a test on conda-forge's Windows Python under this machine's wine.
//
// uv fills a Linux virtual environment with Windows wheels, which then becomes a Windows one. Its
// `bin/python` starts wine, so shell commands and installed scripts work as they are. Each test has
// a wine server of its own, over one shared copy of the Windows folder.
#pragma once

#include "environment/environment.hpp"

namespace felloe::environment {

class WineRuntime {
 public:
  static constexpr const char* platform = "x86_64-pc-windows-msvc";  // as uv spells it

  // Nothing where it is not installed: conda-forge does not have it.
  static std::optional<fs::path> find_wine();

  // Installs the Python, and has wine make its Windows folder.
  explicit WineRuntime(const Environment& environment);

  // Call it after all installs. The server ends with the job's other processes.
  void take_over(const tools::Venv& venv, Variables& variables) const;

 private:
  const Request& request_;
  fs::path wine_;
  fs::path python_;
  fs::path pattern_;
};

}  // namespace felloe::environment
