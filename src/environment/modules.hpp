// A cluster's host, with the Lmod modules that the recipe names and no others.
#pragma once

#include "environment/host.hpp"

namespace felloe::environment {

class ModulesEnvironment : public HostEnvironment {
 public:
  using HostEnvironment::HostEnvironment;
  static Description describe(const Settings& settings);

  std::vector<fs::path> site_folders(const std::vector<fs::path>& linked) const override;
  // The module stack is part of the machine that its wheels run on, so its libraries stay.
  void hide_build_libraries() override {}

 private:
  Variables inherit() const override;
};

// Lmod's start-up file for bash.
std::optional<fs::path> find_lmod();

}  // namespace felloe::environment
