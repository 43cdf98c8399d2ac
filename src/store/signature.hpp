// Cheap stand-ins for files that felloe does not copy.
#pragma once

#include "base/format.hpp"

namespace felloe::store {

// Differs after any change to the file, or to anything under the folder. It reads no content, and
// so holds on this machine alone.
std::string signature_of(const fs::path& path);

// The same for equal content, wherever it lies.
std::string content_digest(const fs::path& path);

}  // namespace felloe::store
