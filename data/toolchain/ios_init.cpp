// GCC 13 and later count on libstdc++.so to construct std::cout, and refer to this function to
// make sure that it is new enough. Older runtimes leave that to each library, so do it here.
#include <ios>

namespace std {
__attribute__((visibility("hidden"))) void ios_base_library_init() {}
}  // namespace std

static std::ios_base::Init construct_streams __attribute__((init_priority(101)));
