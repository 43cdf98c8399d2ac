// CPython's stable ABI. The facts are in data/stable_abi.toml.
#pragma once

#include <optional>
#include <string_view>

namespace felloe::linkage {

// The minor version of Python 3 that put the symbol into the stable ABI, if one did.
std::optional<unsigned> stable_abi_since(std::string_view symbol);

// Whether the facts are complete for that minor version. A later Python may have added any symbol.
bool knows_stable_abi_of(unsigned minor);

}  // namespace felloe::linkage
