// A gzip file with no name and no time in it, so that the same content gives the same bytes.
#pragma once

#include "base/bytes.hpp"
#include "base/format.hpp"

namespace felloe::zip {

void write_gzip(ByteView plain, const fs::path& file);

}  // namespace felloe::zip
