// Whether this machine can run a wheel, and how.
//
// The installer always runs natively: it fills an ordinary virtual environment with the target's
// wheels, and the runner then converts that. To add a runner, derive from Runner and name the new
// class in choose.cpp.
#pragma once

#include "environment/environment.hpp"

namespace felloe::runner {

// What this machine offers a test. It is part of the test's key.
struct Machine {
  bool has_gpu = false;  // false where the build neither has GPU code nor asks for a GPU
  Strings missing_cpu_features;
  std::string emulator;  // the program that the target needs here, such as wine, if it is installed
  std::string loader;    // of the target's C library, where that is not this machine's own
};
FELLOE_FIELDS(Machine, has_gpu, missing_cpu_features, emulator, loader)

Machine examine_machine(const environment::Settings& settings, bool needs_gpu);

// Why the wheel cannot even be loaded here, such as "it needs wine, and was not loaded".
std::optional<std::string> obstacle(const environment::Settings& settings, const Machine& machine);

// The same, where only trying to download the target's Python shows it.
std::optional<std::string> download_obstacle(tools::Provisioner& provisioner,
                                             const environment::Settings& settings);

class Runner {
 public:
  virtual ~Runner() = default;

  // As records spell it: "oldest", "qemu", "sysroot", "wine", "host", "modules" or "container".
  // A test that ran on another machine has "bundle".
  virtual std::string name() const = 0;
  // The interpreter to make the virtual environment with.
  virtual fs::path base_python() const = 0;
  // The installer's arguments for choosing wheels that run here.
  virtual Strings install_arguments() const = 0;
  // The same virtual environment, with compilers whose output runs here.
  virtual tools::Venv for_compiling(const tools::Venv& venv) const { return venv; }
  // Makes the virtual environment run on this runner. Call it after all
  // installs, since the installer cannot run a foreign interpreter.
  virtual void activate(const tools::Venv& venv, Variables& variables) const = 0;
};

// `environment` is opened for a test, and must outlast the runner. It loses the build's library
// folders. `uses_gpu` says that the test will run on a real GPU, whose driver is built for the
// machine's own glibc.
std::unique_ptr<Runner> open_runner(environment::Environment& environment,
                                    recipe::TestRuntime runtime, bool uses_gpu);

// Pins and installs what a test on `runtime` will need, for `felloe lock`.
void prepare_runner(tools::Provisioner& provisioner, const environment::Settings& settings,
                    recipe::TestRuntime runtime);

}  // namespace felloe::runner
