// The default environment. Its compilers, build tools and Pythons come from conda-forge, each in a
// prefix of its own. Of the host it has only ordinary commands such as `sh` and `tar`.
#pragma once

#include "environment/environment.hpp"

namespace felloe::environment {

class CondaEnvironment : public Environment {
 public:
  using Environment::Environment;
  static Description describe(const Settings& settings);

  // No variable can name other compilers, so they were wrapped before the set-up script ran.
  void wrap_compilers() override {}
  fs::path python() const override;

 private:
  Variables starting_variables() override;
  void pass_path(const std::string& path) override;
  void before_setup() override;
  bool can_hide_usr_local() const override { return true; }
  std::optional<fs::path> find_utility(const std::string& name) const override;
};

}  // namespace felloe::environment
