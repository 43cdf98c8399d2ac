// Bundles the outside libraries, and points every ELF file at what it needs.
#pragma once

#include "linkage/elf/contents.hpp"
#include "linkage/options.hpp"
#include "linkage/report.hpp"

namespace felloe::linkage {

struct ElfRelinking {
  const Contents& contents;
  const Graph& graph;
  const OpenOptions& options;
  const RepairRules& rules;
  std::vector<fs::path> dlopen_folders;  // of included libraries
  bool portable = true;                  // the wheel gets a policy's tag
};

void relink_elf(wheel::Wheel& wheel, const ElfRelinking& job, Report& report);

}  // namespace felloe::linkage
