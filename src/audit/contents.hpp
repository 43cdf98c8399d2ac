// The loadable files of a wheel, and the system that they are for.
#pragma once

#include "audit/installation.hpp"

namespace felloe::audit {

struct Contents {
  // `wanted` is the target that the user named, if any; otherwise the binaries decide, and the
  // wheel's tag settles a mixture. Members that match `ignore` count as data. Throws on a library
  // or program that is malformed.
  Contents(const wheel::Wheel& wheel, const std::optional<Target>& wanted, const Strings& ignore);

  Target target;
  Installation installation;
  std::vector<std::unique_ptr<Binary>> binaries;  // of the target, by name
  Strings foreign;                                // members for another architecture or C library
  Strings warnings;
};

}  // namespace felloe::audit
