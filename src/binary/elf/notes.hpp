// What the GNU notes of an ELF file say. The loader passes over a broken note, and so do these.
#pragma once

#include "base/text.hpp"
#include "binary/elf/file.hpp"

namespace felloe::elf {

// In hex; empty if there is none.
std::string build_id(const File& file);

// The x86-64 level that the file is marked to need, from 1 (the baseline, or no mark) to 4.
unsigned x86_level(const File& file);

// The tools that name themselves at the start of `.comment`, each once.
Strings comments(const File& file);

}  // namespace felloe::elf
