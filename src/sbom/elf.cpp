#include "audit/contents.hpp"
#include "audit/machine.hpp"
#include "binary/elf/editor.hpp"
#include "sbom/libraries.hpp"

namespace felloe::sbom {

std::optional<fs::path> find_elf_original(ByteView bundled, const std::string& name,
                                          const SbomOptions& options) {
  const audit::Binary binary(bundled);
  if (elf::is_alias_library(binary.elf)) return std::nullopt;
  const audit::Target target{std::string(binary.elf.identity().architecture()),
                             binary.libc().value_or(audit::Libc::glibc)};
  audit::Machine machine(options.sysroot, target);
  std::vector<fs::path> candidates;
  for (const fs::path& folder : options.library_path) candidates.push_back(folder / name);
  for (const fs::path& prefix : options.conda_prefixes) candidates.push_back(prefix / "lib" / name);
  for (const fs::path& file : machine.system_candidates(name)) candidates.push_back(file);
  for (const fs::path& candidate : candidates) {
    const audit::Binary* found = machine.library_at(candidate);
    if (found != nullptr && same_code(*found, binary)) return found->file;
  }
  return fs::path();
}

}  // namespace felloe::sbom
