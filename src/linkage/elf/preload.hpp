// Python code that loads the libraries of other distributions before a wheel's modules need them.
// A search path only finds those in the same site-packages, but this code tries all of sys.path.
#pragma once

#include "linkage/graph.hpp"
#include "wheel/wheel.hpp"

namespace felloe::linkage {

// Writes it into the __init__.py of the outermost package around each module.
void add_preloading(wheel::Wheel& wheel, const Graph& graph, const fs::path& site_packages,
                    Strings& warnings);

}  // namespace felloe::linkage
