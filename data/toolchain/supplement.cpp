// The one part of the C++ supplement that is not taken from libstdc++'s archive.
//
// Code from GCC 13 and later counts on libstdc++.so to construct std::cout, which older runtimes
// leave to each library. It may also refer to this function, as a mark of a runtime that does.
#include <ios>

namespace std {
void ios_base_library_init() {}
}  // namespace std

static std::ios_base::Init construct_streams;
