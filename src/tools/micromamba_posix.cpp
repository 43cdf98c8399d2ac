#include "tools/micromamba.hpp"

namespace felloe::tools {

void require_conda_support(const Strings& /*specs*/) {}

}  // namespace felloe::tools
