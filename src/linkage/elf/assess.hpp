// What an audit says of ELF files: the policy that they fit, and what ld.so may trip over.
#pragma once

#include "linkage/assessment.hpp"
#include "linkage/elf/contents.hpp"
#include "linkage/elf/loader.hpp"

namespace felloe::linkage {

// `loader` made `graph` from the binaries of `contents`, of which there is at least one.
Assessment assess_elf(const wheel::WheelName& name, const Contents& contents, Loader& loader,
                      const Graph& graph, unsigned cpu_level);

}  // namespace felloe::linkage
