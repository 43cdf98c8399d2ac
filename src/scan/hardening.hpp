// Hardening rules. Each binary format has a file of its own.
#pragma once

#include "base/bytes.hpp"
#include "scan/rules.hpp"

namespace felloe::scan {

// Whether the rules below apply to a file that starts so.
bool is_linked_elf(ByteView start);
// `symbols` is the folder of ScanOptions.
void check_elf(ByteView bytes, const fs::path& symbols, Notebook& notebook);

}  // namespace felloe::scan
