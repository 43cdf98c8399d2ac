// A new GCC that links against an old C++ runtime.
//
// What the policy's libstdc++ has is taken from a stub of it, so every library in a process shares
// one copy; what it lacks is linked in privately from the compiler's archive. Linking all of it
// statically was rejected, as exceptions then abort between libraries, and so was bundling a
// renamed copy, whose unique symbols clash with the system's.
#pragma once

#include "linkage/elf/policy.hpp"
#include "toolchain/toolchain.hpp"
#include "tools/provisioner.hpp"

namespace felloe::toolchain {

// `tools` is the path of the compiler's programs up to their names: ".../x86_64-conda-linux-gnu-".
CxxRuntime make_cxx_runtime(tools::Provisioner& provisioner, const std::string& tools,
                            const linkage::Policy& policy);

// The libstdc++.a of a conda prefix.
fs::path cxx_archive_in(const fs::path& prefix);

// A copy of that archive which, like the runtime's own, cannot bring a second set of locales,
// streams or caught exceptions into a link.
fs::path make_guarded_archive(tools::Provisioner& provisioner, const CxxRuntime& runtime,
                              const fs::path& prefix);

}  // namespace felloe::toolchain
