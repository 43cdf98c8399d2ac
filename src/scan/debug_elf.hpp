// What the hardening rules and the file rules both ask of an ELF file and its debug information.
#pragma once

#include "base/file.hpp"
#include "binary/dwarf/source_files.hpp"

namespace felloe::scan {

// Whether the bytes start a library or program for a processor that some tag covers.
bool is_linked_elf(ByteView start);

// `symbols` is as in ScanOptions, and may be empty.
std::optional<MappedFile> find_debug_file(const elf::File& file, const fs::path& symbols);

// The toolchain's own start-up and support code is not the project's to compile.
bool is_own_code(const dwarf::CompileUnit& unit);

}  // namespace felloe::scan
