// Hardening rules. Each binary format has a file of its own.
#pragma once

#include <functional>

#include "base/bytes.hpp"
#include "scan/rules.hpp"

namespace felloe::scan {

// Whether the rules below apply to a file that starts so.
bool is_linked_elf(ByteView start);
// `symbols` is the folder of ScanOptions.
void check_elf(ByteView bytes, const fs::path& symbols, FindingCollector& collector);

// Offers `judge` the wheel's files of a name until it takes one, and says whether it did.
using PdbFinder =
    std::function<bool(const std::string& name, const std::function<bool(ByteView)>& judge)>;
// Does nothing for what only starts as a PE file does.
void check_pe(ByteView bytes, const fs::path& symbols, const PdbFinder& in_wheel,
              FindingCollector& collector);

}  // namespace felloe::scan
