// One unchecked load of eight bytes, for the few loops that check their bounds themselves.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace felloe {

// The first byte is the lowest.
inline std::uint64_t load_word(const void* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return std::endian::native == std::endian::little ? word : __builtin_bswap64(word);
}

}  // namespace felloe
