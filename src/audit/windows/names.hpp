// What is known of DLLs by their names, whatever the letter case. The facts are in data/dlls.txt.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "wheel/name.hpp"

namespace felloe::audit::windows {

enum class Kind { system, driver, gpu, runtime, debug_runtime, openmp, dispatcher };

// The remark that goes with the kind, which may be empty; nothing if the DLL is not of that kind.
// A hash that a repair put into the name is looked past.
std::optional<std::string> dll_kind(std::string_view name, Kind kind);

// The file that the loader looks for, in lower case: "KERNEL32" gives "kernel32.dll".
std::string dll_key(std::string_view name);
// "zlib1-0123456789abcdef0123456789abcdef.dll" gives "zlib1.dll".
std::string unmangled(std::string_view name);
bool matches_any(const Strings& patterns, std::string_view name);

// The interpreter's own DLL.
bool is_python_dll(std::string_view name);
// Whether every Python that the wheel's tags admit has loaded it, or has it beside itself.
bool comes_with_python(std::string_view name, const wheel::WheelName& wheel);
// The oldest Python 3 that the wheel's tags name, as 12 for cp312.
std::optional<unsigned> oldest_python(const wheel::WheelName& wheel);

bool is_windows_platform(std::string_view tag);
bool is_windows_wheel(const wheel::WheelName& wheel);

}  // namespace felloe::audit::windows
