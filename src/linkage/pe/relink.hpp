// Carries out a layout: renames imports, adds the DLLs, and writes the code that finds them.
#pragma once

#include "linkage/pe/layout.hpp"
#include "linkage/report.hpp"

namespace felloe::linkage {

void relink_pe(wheel::Wheel& wheel, const Load& load, const Layout& layout,
               const OpenOptions& options, const RepairRules& rules, Report& report);

}  // namespace felloe::linkage
