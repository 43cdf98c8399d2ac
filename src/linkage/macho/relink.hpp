// Bundles the outside libraries of a macOS wheel, and points every binary at what it needs.
//
// Each import of a Mach-O file names its library, so two wheels can load libraries of the same file
// name side by side. A bundled library thus keeps its name, and the layout is delocate's.
#pragma once

#include "linkage/graph.hpp"
#include "linkage/options.hpp"
#include "linkage/report.hpp"
#include "wheel/wheel.hpp"

namespace felloe::linkage {

// "demo/.dylibs", or "demo.dylibs" for a wheel with no package.
std::string dylib_folder(const wheel::Wheel& wheel, const MacosOptions& options);

void relink_macho(wheel::Wheel& wheel, const Load& load, const MacosOptions& options,
                  const RepairRules& rules, Report& report);

}  // namespace felloe::linkage
