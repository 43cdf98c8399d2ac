// What takes the space in a wheel.
#pragma once

#include "linkage/binary.hpp"
#include "wheel/wheel.hpp"

namespace felloe::audit {

struct Space {
  std::uint64_t archive = 0;
  std::uint64_t unpacked = 0;
  // Of the unpacked bytes, largest first: "machine code", "debug information", "Python"...
  std::vector<std::pair<std::string, std::uint64_t>> kinds;
  std::vector<wheel::Member> largest;  // the ten that cost the archive most
};

Space measure_space(const wheel::Wheel& wheel, const std::vector<const linkage::Binary*>& binaries);

}  // namespace felloe::audit
