// libstdc++'s exception_ptr calls this helper, which the shared library does not export. Taking
// it from the archive would bring a private terminate handler along, and std::set_terminate would
// then be ignored.
#include <cstdlib>

namespace __cxxabiv1 {

[[noreturn]] __attribute__((weak, visibility("hidden"))) void __terminate(
    void (*handler)()) noexcept {
  try {
    handler();
  } catch (...) {  // a handler may not return, in any way
  }
  std::abort();
}

}  // namespace __cxxabiv1
