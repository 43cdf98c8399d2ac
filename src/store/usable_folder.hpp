// Jobs run programs from the cache and from their own folders, and find them through PATH. Where
// that cannot work, a shell passes over them in silence and takes the machine's own.
#pragma once

#include <string>

#include "base/format.hpp"

namespace felloe::store {

// Throws unless jobs can work in `folder`, which exists. `setting` is what chose it.
void check_usable(const fs::path& folder, std::string_view setting);

// A hint for a job that has failed, if the path has characters that some build tools misread.
std::string hint_on_spelling(const fs::path& folder, std::string_view setting);

}  // namespace felloe::store
