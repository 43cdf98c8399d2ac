// Whether the symbols that a wheel's ELF files use will be bound when they are loaded.
#pragma once

#include "linkage/elf/machine.hpp"
#include "linkage/elf/policy.hpp"

namespace felloe::linkage {

// Symbols that nothing provides. The system's libraries are read from `machine`, and only if some
// symbol is left for them. Nothing is said of a symbol that a library which is not at hand might
// have. `claimed` is the oldest policy among the wheel's tags.
Findings check_bindings(const Graph& graph, Machine& machine, const std::optional<Policy>& claimed);

}  // namespace felloe::linkage
