#include "base/error.hpp"
#include "tools/micromamba.hpp"

namespace felloe::tools {

void require_conda_support(const Strings& specs) {
  throw Error(fmt::format("this needs {}, and on Windows felloe installs no conda packages",
                          join(specs, ", ")),
              "put a program on PATH yourself, or run this on Linux");
}

}  // namespace felloe::tools
