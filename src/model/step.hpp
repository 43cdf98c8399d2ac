// The stages of a build, and how a build ends.
#pragma once

#include "base/named_enum.hpp"

namespace felloe {

// In the order in which they run.
enum class Step { environment, dependencies, sdist, compile, finish, scan, test };
constexpr auto names_of(Step) {
  return enum_names("environment", "dependencies", "sdist", "compile", "finish", "scan", "test");
}

enum class Verdict {
  running,   // there is none yet
  passed,    // the wheel was scanned and its test passed
  pending,   // this machine cannot run the test
  untested,  // the run was told to stop before the test
  stopped,   // the run was told to stop before there was a wheel
  failed,
  withheld,  // the same wheel failed with another Python
  cancelled,
};
constexpr auto names_of(Verdict) {
  return enum_names("running", "passed", "pending", "untested", "stopped", "failed", "withheld",
                    "cancelled");
}

}  // namespace felloe
