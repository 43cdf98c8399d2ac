// The environment that uses the tools that are there. A module stack, the inside of a container and
// Windows are hosts too, and derive from it.
#pragma once

#include "environment/environment.hpp"

namespace felloe::environment {

class HostEnvironment : public Environment {
 public:
  using Environment::Environment;
  static Description describe() { return {.actions = {"use this machine's tools"}}; }

  void wrap_compilers() final { activate_toolchains(); }
  fs::path python() const final;
  Variables fingerprint() const final;

 protected:
  // The user's variables that choose tools. No others reach a job unless the recipe passes them.
  virtual Variables inherit() const;
  // The programs whose change can change a build.
  virtual Strings watched_programs() const;
  // Signatures of those programs, of the lists of installed packages, and of loaded modules.
  virtual Variables machine_fingerprint() const;
  // What serves where PATH has no Python of the build's version. By default that is an error.
  virtual fs::path fallback_python() const;
  // The host's own where that runs, else conda-forge's.
  std::optional<fs::path> find_utility(const std::string& name) const override;

  fs::path conda_python() const;
  bool runs(const fs::path& program) const;

 private:
  Variables starting_variables() final;
  void pass_path(const std::string&) final {}  // it is inherited anyway

  Variables inherited_;
};

}  // namespace felloe::environment
