// What a limit on this process's memory leaves room for.
#pragma once

#include <cstddef>

namespace felloe {

// At least one. A limit on data, as batch systems set, counts each thread's whole stack.
std::size_t most_threads_in_memory();

}  // namespace felloe
