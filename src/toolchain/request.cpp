#include "toolchain/request.hpp"

#include "base/error.hpp"

namespace felloe::toolchain {

const Interpreter& python_of(const Settings& settings) {
  if (!settings.python) fail("this job serves all Pythons, so it has none of its own");
  return *settings.python;
}

}  // namespace felloe::toolchain
