// Checks an edited file, by rules that old loaders and other page sizes hold too.
#pragma once

#include "binary/elf/file.hpp"

namespace felloe::elf {

// Throws unless `after` asks for exactly `wanted` and is otherwise `before` to the loader.
void verify_edit(const File& before, const File& after, const Edit& edit, const Linking& wanted);

}  // namespace felloe::elf
