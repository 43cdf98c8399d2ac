// What a repair did, for the summary and the SBOM.
#pragma once

#include <cstdint>

#include "base/text.hpp"

namespace felloe::linkage {

// A library from outside the wheel, or an included data file, and what became of it.
struct Supplied {
  enum class Way { bundled, included, from_wheel, driver, site, excluded };

  Way way = Way::bundled;
  std::string name;    // as it was asked for
  std::string source;  // its path, or the distribution that has it; may be empty
  std::string member;  // where it now is in the wheel, if it is
  std::uint64_t size = 0;
};

// Each step of a repair adds to it.
struct Report {
  std::vector<Supplied> supplied;
  Strings warnings;
};

}  // namespace felloe::linkage
