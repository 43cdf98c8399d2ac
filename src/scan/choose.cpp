// The binary formats that have rules.
#include "scan/file_rules.hpp"
#include "scan/hardening.hpp"

namespace felloe::scan {

const HardeningChecks* hardening_checks_for(ByteView start) {
  for (const HardeningChecks* checks : {&elf_hardening, &pe_hardening, &macho_hardening}) {
    if (checks->recognises(start)) return checks;
  }
  return nullptr;
}

const BinaryRules* binary_rules_for(ByteView start) {
  for (const BinaryRules* rules : {&elf_rules, &macho_rules}) {
    if (rules->recognises(start)) return rules;
  }
  return nullptr;
}

}  // namespace felloe::scan
