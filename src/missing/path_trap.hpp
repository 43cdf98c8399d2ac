// Sees which known programs a build looked for on PATH and did not find.
//
// A stand-in program would make such a lookup succeed, and so change the build. This is a folder of
// symbolic links that lead nowhere, for the end of PATH. Each lookup fails just as it would without
// them, but the system notes the time at which a link was followed. CMake searches PATH for
// headers, libraries and packages too, so those have links as well.
#pragma once

#include "missing/providers.hpp"

namespace felloe::missing {

void make_path_trap(const fs::path& folder);

// On a file system that keeps no times of access, this gives all that the folder has.
std::vector<Need> read_path_trap(const fs::path& folder);

}  // namespace felloe::missing
