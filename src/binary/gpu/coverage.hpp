// Whether GPU code runs on a target that a user asks for.
#pragma once

#include <string>
#include <string_view>

#include "binary/gpu/code.hpp"

namespace felloe::gpu {

enum class Coverage {
  none,
  compiled_on_load,  // only through PTX or SPIR-V: slow to start, and it needs a new driver
  compatible,        // by machine code for a related target, as sm_80 runs on sm_86
  exact,
};

struct Match {
  Coverage coverage = Coverage::none;
  std::string by;  // the target whose code would run

  // Whether the wanted target runs with nothing left to compile; for compute_NN, whether such PTX
  // is there.
  bool covered() const { return coverage >= Coverage::compatible; }
};

// `wanted` is a usual name: sm_90, sm_90a, sm_100f, compute_90, lto_90, gfx90a, gfx90a:xnack-.
// Any other throws an Error with ExitCode::usage, also where `code` is empty.
Match find_target(const Code& code, std::string_view wanted);

}  // namespace felloe::gpu
