// What a job's commands did to their machine, for the later jobs of the build to find there too.
#pragma once

#include "base/fields.hpp"
#include "base/text.hpp"

namespace felloe::environment {
class Environment;
}

namespace felloe::jobs {

struct Resources;
struct Setup;

struct HookState {
  Strings system_packages;  // the names that they gave to yum and its kin
  std::string files;        // the stored tree of what they left in /usr/local, /opt and /tmp
};
FELLOE_FIELDS(HookState, system_packages, files)

// A file that holds a secret is left out.
HookState keep_hook_state(const environment::Environment& environment);

// For a test's commands: puts the files back, and the packages' programs on PATH. Their libraries
// stay out of sight, so that none stands in for one that the wheel lacks.
void restore_for_test(const HookState& state, const Setup& setup,
                      environment::Environment& environment, const Resources& resources);

}  // namespace felloe::jobs
