#include "target.hpp"

#include <libdeflate.h>

#include <cstdio>
#include <cstdlib>

#include "base/file.hpp"
#include "base/parallel.hpp"

namespace felloe::fuzz {

void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

std::uint32_t dice(ByteView input) {
  return libdeflate_crc32(0, input.data(), input.size());
}

const fs::path& scratch_folder() {
  static const TempDir folder;
  return folder.path();
}

}  // namespace felloe::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  felloe::set_thread_count(1);
  felloe::fuzz::accepts([&] { felloe::fuzz::run({data, size}); });
  return 0;
}
