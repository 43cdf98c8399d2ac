// The file linked-wheels.json in a wheel's .dist-info folder. A repair writes down there which
// libraries it left to other distributions, so that an audit knows without having those at hand.
#pragma once

#include "base/fields.hpp"
#include "wheel/wheel.hpp"

namespace felloe::linkage {

struct LinkedWheel {
  std::string distribution, version;
  std::string through;  // the wheel's own requirement that brings it
  Strings libraries;
};
FELLOE_FIELDS(LinkedWheel, distribution, version, through, libraries)

// None where the wheel has no such file, or one of a later format.
std::vector<LinkedWheel> read_linked_wheels(const wheel::Wheel& wheel);
void write_linked_wheels(wheel::Wheel& wheel, const std::vector<LinkedWheel>& linked);

}  // namespace felloe::linkage
