// Decides which of the things that a build did not find made it fail.
//
// Most lookups that fail are harmless: a build asks for dozens of optional libraries. So a failed
// lookup is blamed only where the build's own reason for stopping names it. A failed compile of the
// project's own code needs no such witness.
#pragma once

#include "missing/providers.hpp"

namespace felloe::missing {

struct FailedCompile {
  std::string diagnostics;
  bool is_probe = false;  // it tested the machine, and was not to make a part of the project
};

struct Evidence {
  std::vector<FailedCompile> compiles;  // in the order of their ends
  std::vector<Need> pkg_config_misses;
  std::vector<Need> path_misses;  // see path_trap.hpp
  std::string output;             // of the command that failed
};

// One need for each provider. Those with no known provider are given only where none has one.
// `installed` names the packages that the build has.
std::vector<Need> causes_of_failure(const Evidence& evidence, const Strings& installed);

// For a build that succeeded, but left out code after these compiles failed.
std::vector<Need> causes_of_omission(const std::vector<FailedCompile>& compiles);

}  // namespace felloe::missing
