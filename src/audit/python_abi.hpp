// Whether a wheel's extension modules suit the Pythons that its tags admit.
#pragma once

#include "audit/contents.hpp"
#include "audit/finding.hpp"

namespace felloe::audit {

// Whether the interpreter is expected to supply a symbol.
bool is_python_symbol(std::string_view name);

// The minor version of Python 3 that put the symbol into the stable ABI, if one did.
std::optional<unsigned> stable_abi_since(std::string_view symbol);

// For an abi3 wheel: symbols outside the stable ABI, or newer than the wheel's oldest Python.
Findings check_stable_abi(const wheel::WheelName& name, const Contents& contents);

// Modules that an admitted Python would not import, because of the suffix of their file name.
Findings check_module_suffixes(const wheel::WheelName& name, const Contents& contents);

}  // namespace felloe::audit
