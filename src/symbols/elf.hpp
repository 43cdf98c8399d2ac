// ELF: DWARF is split off the binaries, and served with its source files as debuginfod does.
#pragma once

#include "symbols/debug_format.hpp"

namespace felloe::symbols {

const DebugFormat& elf_debug_format();

}  // namespace felloe::symbols
