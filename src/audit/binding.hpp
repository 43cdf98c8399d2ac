// Whether the symbols that a wheel's binaries use will be bound when they are loaded.
#pragma once

#include "audit/finding.hpp"
#include "audit/loader.hpp"

namespace felloe::audit {

// libstdc++ has two layouts of std::string, chosen by _GLIBCXX_USE_CXX11_ABI.
enum class StringAbi { none, old, cxx11, both };

std::string_view string_abi_name(StringAbi abi);
StringAbi string_abi_of(const Binary& binary);

// Symbols that nothing provides. The system's libraries are read from `machine`, and only if some
// symbol is left for them. Nothing is said of a symbol that a library which is not at hand might
// have. `claimed` is the oldest policy among the wheel's tags.
Findings check_bindings(const std::vector<Load>& loads, Machine& machine,
                        const std::optional<Policy>& claimed);

}  // namespace felloe::audit
