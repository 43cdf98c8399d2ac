// A section of CUDA fat binaries and offload bundles.
#include "binary/gpu/coverage.hpp"
#include "target.hpp"

namespace felloe::fuzz {

void run(ByteView input) {
  const gpu::Code code = gpu::read_code(input);
  for (const char* wanted :
       {"sm_86", "sm_90a", "sm_103f", "compute_90", "gfx1030", "gfx90a:xnack+"})
    must("a usual target is known", [&] { return gpu::find_target(code, wanted); });
  if (code.empty()) return;
  require(gpu::find_target(code, code.targets.back().name).covered(), "code serves its own target");
}

}  // namespace felloe::fuzz
