// Mach-O: the linker leaves DWARF in the object files, and dsymutil gathers it from there. It is
// filed by the binary's UUID in the same tree as ELF's, which LLDB's debuginfod client reads.
#pragma once

#include "symbols/debug_format.hpp"

namespace felloe::symbols {

const DebugFormat& macho_debug_format();

}  // namespace felloe::symbols
