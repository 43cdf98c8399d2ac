#include "base/error.hpp"
#include "wrapper/run.hpp"

namespace felloe::wrapper {

void run(Strings) {
  fail("compilers have no wrappers on Windows");
}

}  // namespace felloe::wrapper
