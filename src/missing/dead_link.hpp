// A symbolic link that leads nowhere, and that tells whether any process has tried to follow it.
#pragma once

#include "base/format.hpp"

namespace felloe::missing {

// Makes nothing on a file system that has no such links.
void make_dead_link(const fs::path& link);
bool was_followed(const fs::path& link);

}  // namespace felloe::missing
