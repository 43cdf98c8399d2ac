// Reading a file in bounded memory. Unlike a mapping, this is safe while another program writes to
// the file or shortens it.
#pragma once

#include <functional>
#include <string_view>

#include "base/format.hpp"

namespace felloe {

// Gives `take` the content of a regular file, up to the size that it had when it was opened.
void read_in_pieces(const fs::path& path, const std::function<void(std::string_view)>& take);

}  // namespace felloe
