// Ordinary users of Windows may not make symbolic links.
#include "missing/dead_link.hpp"

namespace felloe::missing {

void make_dead_link(const fs::path& /*link*/) {}

bool was_followed(const fs::path& /*link*/) {
  return false;
}

}  // namespace felloe::missing
