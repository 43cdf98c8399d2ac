// The companion that corrects a bundled library's paths when it is loaded.
// data/toolchain/locator.c is its source.
#pragma once

#include "base/process.hpp"
#include "repair/prefix_paths.hpp"

namespace felloe::toolchain {

// Writes it to `file`, and gives false where no string of `library` has choices. `compiler` is the
// start of a command that compiles C.
bool make_locator(const Command& compiler, ByteView library, const repair::PrefixPaths& paths,
                  const fs::path& file);

}  // namespace felloe::toolchain
