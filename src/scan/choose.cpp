// The binary formats that have rules.
#include "scan/file_rules.hpp"
#include "scan/hardening.hpp"

namespace felloe::scan {

const HardeningChecks* hardening_checks_for(ByteView start) {
  for (const HardeningChecks* checks : {&elf_hardening, &pe_hardening}) {
    if (checks->recognises(start)) return checks;
  }
  return nullptr;
}

const BinaryRules* binary_rules_for(ByteView start) {
  return elf_rules.recognises(start) ? &elf_rules : nullptr;
}

}  // namespace felloe::scan
