// What is known of DLLs by their names, whatever the letter case. The facts are in data/dlls.toml.
#pragma once

#include "linkage/traits.hpp"
#include "wheel/name.hpp"

namespace felloe::linkage {

// As Format::trait().
std::optional<std::string> dll_trait(std::string_view name, Trait trait);

// The file that the loader looks for, in lower case: "KERNEL32" gives "kernel32.dll".
std::string dll_key(std::string_view name);
// "zlib1-0123456789abcdef0123456789abcdef.dll" gives "zlib1.dll".
std::string without_dll_hash(std::string_view name);
bool matches_any_case(const Strings& patterns, std::string_view name);
// Whether it ends in .pyd, .dll or .exe.
bool is_pe_name(std::string_view name);

// The interpreter's own DLL.
bool is_python_dll(std::string_view name);
// Whether every Python that the wheel's tags allow has loaded it, or has it beside itself.
bool comes_with_python(std::string_view name, const wheel::WheelName& wheel);
// The oldest Python 3 that the wheel's tags name, as 12 for cp312.
std::optional<unsigned> oldest_python(const wheel::WheelName& wheel);

}  // namespace felloe::linkage
