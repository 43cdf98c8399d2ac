// What a library does to the processor while it is loaded.
//
// GCC links crtfastmath.o for -ffast-math and crtprec*.o for -mpc32 and its like. Each holds a
// constructor that writes a floating-point control register, which then holds for all other code of
// the thread, and of every thread that it starts. A stripped file has no names for them, so the
// constructors are found as the loader finds them, and their bytes are searched for those writes.
//
// There is no disassembler here. The instructions that are sought are long enough not to occur by
// chance in so little code, and a call counts only if it leads to the start of a function.
#pragma once

#include "binary/elf/symbols.hpp"

namespace felloe::elf {

// The register or function through which start-up code changes the floating-point mode and leaves
// it changed, such as "MXCSR"; empty if there is none. `entries` are the addresses of further
// functions that count as start-up code. Only x86 and aarch64 code is read.
std::string start_up_mode_change(const File& file, const std::vector<Symbol>& symbols,
                                 std::vector<std::uint64_t> entries);

}  // namespace felloe::elf
