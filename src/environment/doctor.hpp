// What this machine can build, and how to get the rest. It installs and changes nothing.
#pragma once

#include "base/text.hpp"

namespace felloe::environment {

struct Ability {
  std::string name;
  bool present = false;
  std::string detail;  // what was found, or how to get it
};

std::vector<Ability> examine_machine();

}  // namespace felloe::environment
