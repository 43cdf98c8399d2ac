// A user's command that signs files in place.
#pragma once

#include "base/path.hpp"
#include "base/text.hpp"

namespace felloe::codesign {

// It runs once, for all `files`, which lie under `folder` as they do in the wheel. `line` may have
// {files}, {folder} and {list}; with none of them, the files are added at its end.
void sign_with_command(const Strings& files, const fs::path& folder, std::string line);

}  // namespace felloe::codesign
