// What would keep a wheel's Mach-O files from loading on a Mac.
#pragma once

#include "linkage/finding.hpp"
#include "linkage/macho/binary.hpp"
#include "linkage/options.hpp"

namespace felloe::linkage {

// The faults that no repair can mend: a library that is missing, a slice that is missing, a symbol
// that its library lacks.
Findings check_links(const Load& load, const Target& target, const MacosOptions& options);

// Those that a repair mends: a library outside the wheel or out of reach, a bad signature.
Findings check_as_it_is(const Load& load);

// Whether the link leads to its library on a user's Mac as it is spelled now.
bool is_reachable(const Link& link);

}  // namespace felloe::linkage
