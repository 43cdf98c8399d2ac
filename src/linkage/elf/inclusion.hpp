// Libraries and programs that go into a Linux wheel under their own names.
#pragma once

#include "linkage/elf/contents.hpp"
#include "linkage/elf/loader.hpp"
#include "linkage/inclusion.hpp"

namespace felloe::linkage {

struct IncludedElf {
  std::vector<const ElfBinary*> binaries;            // still to be edited and added
  std::vector<fs::path> folders;                     // where dlopen() has to look, once installed
  std::vector<std::unique_ptr<ElfBinary>> programs;  // those that the loader does not own
};

// Makes each included binary known to the installation, and lists it in `included`.
std::unique_ptr<Inclusion> elf_inclusion(wheel::Wheel& wheel, const std::string& folder,
                                         Contents& contents, Loader& loader, IncludedElf& included);

}  // namespace felloe::linkage
