// A new GCC that links against an old C++ runtime.
//
// What the policy's libstdc++ has is taken from a stub of it, so every library in a process shares
// one copy; what it lacks is linked in privately from the compiler's archive. Linking all of it
// statically was rejected, as exceptions then abort between libraries, and so was bundling a
// renamed copy, whose unique symbols clash with the system's.
#pragma once

#include "linkage/elf/policy.hpp"
#include "tools/provisioner.hpp"

namespace felloe::environment {

// Returns a folder with `clean.specs`, `link/` (to search first) and `runtime/` (the compiler's
// own shared libraries, such as libgomp). `tools` is a path less the tool's name.
fs::path make_hybrid(tools::Provisioner& provisioner, const std::string& tools,
                     const linkage::Policy& policy);

}  // namespace felloe::environment
