// Files from the network, pinned by hash.
#pragma once

#include <string>

#include "base/text.hpp"

namespace felloe::tools {

// Puts the file with this SHA-256 into the store, from the first URL that gives it.
void download_to_store(const Strings& addresses, const std::string& digest, bool offline);

}  // namespace felloe::tools
