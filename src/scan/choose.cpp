// The binary formats that have hardening rules.
#include "scan/hardening.hpp"

namespace felloe::scan {

const HardeningChecks* hardening_checks_for(ByteView start) {
  for (const HardeningChecks* checks : {&elf_hardening, &pe_hardening}) {
    if (checks->recognises(start)) return checks;
  }
  return nullptr;
}

}  // namespace felloe::scan
