// What DWARF 2 to 5 says about each compile unit. Only a unit's first entry is read.
#pragma once

#include "binary/elf/file.hpp"

namespace felloe::dwarf {

struct CompileUnit {
  unsigned version = 0;
  std::string name;      // of the source file
  std::string producer;  // the compiler, and its flags where it records them
};

// None for a file without debug information. Throws where that is malformed.
std::vector<CompileUnit> compile_units(const elf::File& file);

// Every source and header that the line tables name, sorted, and spelled as a debugger asks for it:
// behind its unit's folder, with any `..` left in.
Strings source_files(const elf::File& file);

}  // namespace felloe::dwarf
