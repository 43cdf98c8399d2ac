// Finding the files that a user's path or glob means.
#pragma once

#include <vector>

#include "base/format.hpp"

namespace felloe::linkage {

bool is_glob(const std::string& text);
// Sorted; none where it is no folder.
std::vector<fs::path> children_of(const fs::path& folder);
// Any part of `pattern` may be a glob. A path that exists is taken as it is.
std::vector<fs::path> matching_paths(const fs::path& pattern);

}  // namespace felloe::linkage
