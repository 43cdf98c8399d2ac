// Work on all cores whose results must be used in order, such as the chunks of one output file.
#pragma once

#include <cstddef>
#include <functional>

#include "base/bytes.hpp"

namespace felloe {

// Calls `produce` for each index below `count` as parallel_for does, and `consume` with the results
// in order, one at a time. Only a few megabytes of results wait at once.
//
// Meanwhile it calls `aside` for each index below `aside_count`. Those calls start first, and
// nothing waits for them but the return.
struct OrderedWork {
  std::size_t count = 0;
  std::function<Bytes(std::size_t)> produce;
  std::function<void(std::size_t, const Bytes&)> consume;
  std::size_t aside_count = 0;
  std::function<void(std::size_t)> aside;

  void run() const;
};

}  // namespace felloe
