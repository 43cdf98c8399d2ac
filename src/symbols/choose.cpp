#include "base/error.hpp"
#include "symbols/elf.hpp"
#include "symbols/macho.hpp"
#include "symbols/pe.hpp"

namespace felloe::symbols {

const DebugFormat& debug_format(Os os) {
  switch (os) {
    case Os::linux:
      return elf_debug_format();
    case Os::windows:
      return pe_debug_format();
    case Os::macos:
      return macho_debug_format();
  }
  fail("{} has no format for debug information", os);
}

}  // namespace felloe::symbols
