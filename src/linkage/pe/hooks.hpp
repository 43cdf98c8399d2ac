// The Python that tells Windows where a wheel's DLLs are.
#pragma once

#include <map>
#include <set>

#include "wheel/wheel.hpp"

namespace felloe::linkage {

// Paths count from site-packages.
struct Hook {
  std::set<std::string> folders;
  std::set<std::string> preloaded;
};

// Writes each hook into the Python file that is its key, or adds to the one that is there.
void write_hooks(wheel::Wheel& wheel, const std::map<std::string, Hook>& hooks);

// Writes all hooks as one, in place of each line "# delvewheel: patch".
void write_custom_hooks(wheel::Wheel& wheel, const std::map<std::string, Hook>& hooks);

// Renames an extension module, and puts a Python file in its place that loads it. Returns that.
std::string add_module_loader(wheel::Wheel& wheel, const std::string& member);

}  // namespace felloe::linkage
