#include <sys/resource.h>

#include <algorithm>
#include <limits>

#include "base/memory.hpp"

namespace felloe {

std::size_t most_threads_in_memory() {
  constexpr rlim_t usual_stack = 8 << 20;
  constexpr rlim_t buffers = 12 << 20;
  rlimit data{};
  if (getrlimit(RLIMIT_DATA, &data) != 0 || data.rlim_cur == RLIM_INFINITY) {
    return std::numeric_limits<std::size_t>::max();
  }
  rlimit stack{};
  const bool sized = getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur != RLIM_INFINITY;
  // A thread that unpacks a large member has two more beside it.
  return std::max<rlim_t>(1,
                          data.rlim_cur / (3 * (sized ? stack.rlim_cur : usual_stack) + buffers));
}

}  // namespace felloe
