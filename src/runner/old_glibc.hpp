// Runs a test on this machine's CPU, with the oldest runtime that the wheel's tag promises.
#pragma once

#include "runner/old_runtime.hpp"
#include "runner/runner.hpp"

namespace felloe::runner {

class OldGlibcRunner : public Runner {
 public:
  explicit OldGlibcRunner(const environment::Environment& environment);

  std::string name() const override { return "oldest"; }
  fs::path base_python() const override { return runtime_.native_python; }
  Strings install_arguments() const override { return runtime_.install_arguments; }
  tools::Venv for_compiling(const tools::Venv& venv) const override;
  void activate(const tools::Venv& venv, Variables& variables) const override;

 private:
  const environment::Environment& environment_;
  OldRuntime runtime_;
};

}  // namespace felloe::runner
