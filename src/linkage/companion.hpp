// A small library that a build makes for a binary of its wheel. The repair bundles it and has the
// binary load it, so its start-up code runs before the binary's own.
#pragma once

#include <functional>
#include <vector>

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe::linkage {

class Binary;

struct Companion {
  const Binary* user = nullptr;
  fs::path file;  // it may link to the system's libraries, and to no others
  // Symbol versions that `user` no longer asks of the system, as the companion has those symbols.
  Strings replaced_versions;
};

// It is given every binary that the repaired wheel will hold.
using MakeCompanions = std::function<std::vector<Companion>(const std::vector<const Binary*>&)>;

}  // namespace felloe::linkage
