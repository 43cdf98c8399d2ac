// Says how a build can get what it lacked, in the terms of its kind of environment.
#pragma once

#include "missing/providers.hpp"
#include "missing/remedy.hpp"
#include "recipe/choose.hpp"

namespace felloe::missing {

struct Situation {
  recipe::KindRules kind;
  std::string step;   // the recipe's table for the failed commands: "build" or "dependencies"
  Strings packages;   // environment.packages
  Strings installed;  // the names of those packages, and of all that came with them
  std::string cpath;  // as the step's `env` sets it
  bool has_cuda = false;
  bool is_cross = false;
  bool conda_has_libraries = true;  // for the target
  bool has_open_sdk = false;        // for macOS, with none of Apple's frameworks
};

struct Advice {
  std::string hint;
  // Each setting is whole, with what the recipe has already. Empty where no setting helps.
  Remedy remedy;
};

Advice advise(const std::vector<Need>& needs, const Situation& situation);

// "the header sql.h and the program swig"
std::string describe(const std::vector<Need>& needs);

}  // namespace felloe::missing
