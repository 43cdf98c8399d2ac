// How the system that felloe runs on differs from the others.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe {

// For what only one system offers. What each does in its own way belongs in a file for each.
extern const bool on_windows;
extern const char* const path_list_separator;  // in PATH

// The program's arguments, in UTF-8.
Strings own_arguments(int argc, char** argv);

// As current_variables() spells it: in upper case, where names ignore case.
std::string variable_name(std::string_view name);
// Of this process. An empty value unsets it.
void set_variable(const std::string& name, const std::string& value);

std::optional<fs::path> home_folder();
// Where programs keep their caches.
std::optional<fs::path> user_cache_folder();
// With the separators that this system's own programs expect.
std::string native_spelling(const fs::path& path);
// A symbolic link, or a copy where ordinary users may make none.
void link_or_copy(const fs::path& target, const fs::path& link);
// Whether `folder / name` might lie outside the folder.
bool leaves_folder(const std::string& name);

// As Linux names them in /proc/cpuinfo.
Strings cpu_features();
std::string signal_name(int signal);

// How this system's own shell, sh or cmd.exe, runs a script, and one word of such a script.
Strings shell_arguments(const std::string& script);
std::string native_quote(std::string_view word);

// One word of a command line, as Microsoft's C runtime splits it.
std::string windows_quote(std::string_view word);
// The same, and safe from cmd.exe too.
std::string cmd_quote(std::string_view word);
// For a place between two quotes that are there already. `before_quote`: the second comes next.
std::string cmd_escape(std::string_view text, bool before_quote);

}  // namespace felloe
