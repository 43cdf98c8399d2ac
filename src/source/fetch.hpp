// Sources that are not a folder yet: an sdist, or a git URL.
#pragma once

#include <string>

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe::source {

// Unpacks a .tar.gz, .tar.xz, .tar.bz2 or .zip into the new `folder`.
void unpack_sdist(const fs::path& archive, const fs::path& folder);
// The project's folder in what was unpacked.
fs::path sdist_project(const fs::path& archive, const fs::path& folder);

// The commit that a tag or branch names now; an empty `ref` is the default branch.
std::string resolve_ref(const std::string& url, const std::string& ref);
// Clones into the new `folder`, with tags and the submodules that `submodules` choose.
void clone(const std::string& url, const std::string& commit, const Strings& submodules,
           const fs::path& folder);

}  // namespace felloe::source
