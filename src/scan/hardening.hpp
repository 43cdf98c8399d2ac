// Hardening rules. Each binary format has a file of its own, and choose.cpp lists the formats.
#pragma once

#include <functional>

#include "base/bytes.hpp"
#include "scan/rules.hpp"

namespace felloe::scan {

// Where the rules can look for a binary's separate debug information.
struct DebugFiles {
  // Returns whether the file is the one that was sought.
  using Reader = std::function<bool(ByteView)>;

  fs::path folder;  // ScanOptions::symbols; may be empty
  // Passes each member of the wheel that has this file name to `read`, until that returns true.
  // Returns whether it did.
  std::function<bool(const std::string& name, const Reader& read)> find_in_wheel;
};

struct HardeningChecks {
  // Whether a file that starts with these bytes may be of this format.
  bool (*recognises)(ByteView start);
  // Throws Error for a malformed binary. Adds nothing for a file that is no binary after all.
  void (*run)(ByteView bytes, const DebugFiles& debug_files, FindingCollector& collector);
};

extern const HardeningChecks elf_hardening;
extern const HardeningChecks pe_hardening;
extern const HardeningChecks macho_hardening;

// The checks for a file that starts with these bytes, or null if it is of no known format.
const HardeningChecks* hardening_checks_for(ByteView start);

}  // namespace felloe::scan
