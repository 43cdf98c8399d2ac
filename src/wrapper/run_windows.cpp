#include "base/error.hpp"
#include "wrapper/run.hpp"

namespace felloe::wrapper {

bool can_wrap_compilers() {
  return false;
}

void run(Strings) {
  fail("compilers have no wrappers on Windows");
}

}  // namespace felloe::wrapper
