#include "base/error.hpp"
#include "diff/outline.hpp"

namespace felloe::diff {

BinaryOutline read_outline(Os os, ByteView bytes) {
  switch (os) {
    case Os::linux:
      return elf_outline(bytes);
    case Os::windows:
      return pe_outline(bytes);
    case Os::macos:
      return macho_outline(bytes);
  }
  fail("cannot compare binaries for {}", os);
}

}  // namespace felloe::diff
