#include "binary/elf/editor.hpp"
#include "linkage/elf/machine.hpp"
#include "sbom/libraries.hpp"

namespace felloe::sbom {

std::optional<fs::path> find_elf_original(ByteView bundled, const std::string& name,
                                          const SbomOptions& options) {
  const linkage::ElfBinary binary(bundled);
  if (elf::is_alias_library(binary.elf)) return std::nullopt;
  const auto arch = binary.arch();
  if (!arch) return fs::path();
  linkage::Machine machine(options.sysroot,
                           linkage::linux_target(*arch, binary.libc().value_or(Libc::glibc)));
  std::vector<fs::path> candidates;
  for (const fs::path& folder : options.library_path) candidates.push_back(folder / name);
  for (const fs::path& prefix : options.conda_prefixes) candidates.push_back(prefix / "lib" / name);
  for (const fs::path& file : machine.system_candidates(name)) candidates.push_back(file);
  for (const fs::path& candidate : candidates) {
    const linkage::ElfBinary* found = machine.library_at(candidate);
    if (found != nullptr && same_code(*found, binary)) return found->file;
  }
  return fs::path();
}

}  // namespace felloe::sbom
