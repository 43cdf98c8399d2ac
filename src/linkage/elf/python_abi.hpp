// Whether a wheel's extension modules suit the Pythons that its tags allow.
#pragma once

#include "linkage/elf/contents.hpp"
#include "linkage/finding.hpp"

namespace felloe::linkage {

// Whether the interpreter is expected to supply a symbol.
bool is_python_symbol(std::string_view name);

// For an abi3 wheel: symbols outside the stable ABI, or newer than the wheel's oldest Python.
Findings check_stable_abi(const wheel::WheelName& name, const Contents& contents);

// Modules that an allowed Python would not import, because of the suffix of their file name.
Findings check_module_suffixes(const wheel::WheelName& name, const Contents& contents);

}  // namespace felloe::linkage
