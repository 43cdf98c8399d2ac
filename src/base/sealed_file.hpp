// A file of the cache that begins with the digest of its content, so that damage shows.
#pragma once

#include "base/file.hpp"

namespace felloe {

// A cache that cannot be written is no error: the work is only done again.
void write_sealed(const fs::path& file, std::string_view content);
// Nothing where there is no such file, or a damaged one.
std::optional<std::string> read_sealed(const fs::path& file);

}  // namespace felloe
