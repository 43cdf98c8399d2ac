// Work on all cores.
#pragma once

#include <cstddef>
#include <functional>

namespace felloe {

// What set_thread_count() gave, else the cores that this process may use.
unsigned thread_count();
void set_thread_count(unsigned count);

// Calls `work` once for each index below `count`, starting them in order. Once one throws, no more
// start, and the error of the lowest index is thrown, so it does not depend on the thread count.
// A call from inside `work` runs on the calling thread alone.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace felloe
