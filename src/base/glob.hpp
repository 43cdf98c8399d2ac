// Globs on the file system.
#pragma once

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe {

// The files and folders under `folder` that a glob matches, as relative paths.
Strings find_matches(const fs::path& folder, const std::string& pattern);

}  // namespace felloe
