// Runs a test on the environment's own Python and C library.
#pragma once

#include "runner/runner.hpp"

namespace felloe::runner {

class NativeRunner : public Runner {
 public:
  NativeRunner(const environment::Environment& environment, std::string name)
      : name_(std::move(name)), python_(environment.python()) {}

  std::string name() const override { return name_; }
  fs::path base_python() const override { return python_; }
  Strings install_arguments() const override { return {}; }
  void activate(const tools::Venv&, Variables&) const override {}

 private:
  std::string name_;
  fs::path python_;
};

}  // namespace felloe::runner
