// What this machine can build, and how to get the rest. It installs and changes nothing.
#pragma once

#include "base/text.hpp"

namespace felloe::runner {

struct Ability {
  std::string name;
  bool present = false;
  std::string detail;  // what was found, or how to get it
};

// Those of the system that felloe runs on, which is one of the two below.
std::vector<Ability> machine_abilities();
std::vector<Ability> linux_abilities();
std::vector<Ability> windows_abilities();

}  // namespace felloe::runner
