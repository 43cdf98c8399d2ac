// Files from the network, pinned by hash.
#pragma once

#include <string>

#include "base/text.hpp"
#include "tools/checksum.hpp"

namespace felloe::tools {

// Puts the file with this hash into the store, from the first URL that gives it. Returns its blob.
std::string download_to_store(const Strings& addresses, const Checksum& checksum, bool offline);

}  // namespace felloe::tools
