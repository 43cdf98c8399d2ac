// Bundles the outside libraries, and points every binary at what it needs.
#pragma once

#include "repair/include.hpp"

namespace felloe::repair {

struct Relinking {
  const audit::Contents& contents;
  const std::vector<audit::Load>& loads;
  const RepairOptions& options;
  std::string folder;                    // "demo.libs"
  std::vector<fs::path> dlopen_folders;  // of included libraries
  bool portable = true;                  // the wheel gets a policy's tag
};

// Adds to `result.supplied` and `result.warnings`.
void relink(wheel::Wheel& wheel, const Relinking& job, RepairResult& result);

}  // namespace felloe::repair
