// What a limit on this process's memory leaves room for.
#pragma once

#include <cstddef>

namespace felloe {

// How many threads fit, which is at least one. Batch systems limit a process's data, and each
// thread's whole stack counts against that limit.
std::size_t most_threads_in_memory();

}  // namespace felloe
