#include "sbom/libraries.hpp"

namespace felloe::sbom {

std::optional<fs::path> find_original(Os os, ByteView bundled, const std::string& name,
                                      const SbomOptions& options) {
  switch (os) {
    case Os::linux:
      return find_elf_original(bundled, name, options);
    case Os::windows:
    case Os::macos:
      break;
  }
  return fs::path();
}

}  // namespace felloe::sbom
