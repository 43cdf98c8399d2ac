// How many seeds a randomised test tries.
#pragma once

#include <algorithm>

#include "base/system.hpp"

namespace felloe {

// All of them where FELLOE_ALL_SEEDS is set, as scripts/sanitize does, and otherwise an eighth.
inline unsigned seed_count(unsigned all) {
  return variable("FELLOE_ALL_SEEDS") ? all : std::max(all / 8, 2U);
}

}  // namespace felloe
