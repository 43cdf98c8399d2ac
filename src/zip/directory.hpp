// Finds the central directory through the records at the end of an archive.
#pragma once

#include <cstdint>

#include "base/bytes.hpp"

namespace felloe::zip {

struct Directory {
  std::uint64_t count = 0;
  std::uint64_t size = 0;
  std::uint64_t offset = 0;
};

// The directory must end exactly where the end records start, and those where the archive ends.
Directory find_directory(ByteView archive);

}  // namespace felloe::zip
