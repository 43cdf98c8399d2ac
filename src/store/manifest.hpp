// A list of a folder's files, by which later damage to them is found.
#pragma once

#include "base/format.hpp"

namespace felloe::store {

void write_manifest(const fs::path& folder, const fs::path& manifest);

// Whether every listed file is as it was. Only those with a new time are read, and files that were
// added since do not count.
bool matches_manifest(const fs::path& folder, const fs::path& manifest);

}  // namespace felloe::store
