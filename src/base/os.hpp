// The conventions of the operating system that felloe runs on: its shell, its quoting and its
// links. Facts about this process and this machine are in system.hpp.
#pragma once

#include <string>
#include <string_view>

#include "base/system.hpp"
#include "base/text.hpp"

namespace felloe {

// Only host_os() in model/target.cpp reads this. Work that differs between systems goes into a
// *_posix.cpp and a *_windows.cpp file behind one header.
extern const bool on_windows;

extern const char* const path_list_separator;  // between the folders of PATH
// Whether the `tar` that comes with the system also unpacks ZIP files.
extern const bool tar_reads_zip;

// Makes a symbolic link, or a copy where ordinary users are not allowed to make links.
void link_or_copy(const fs::path& target, const fs::path& link);
std::string signal_name(int signal);

// The command that runs `script` in this system's own shell, which is sh or cmd.exe.
Strings shell_arguments(const std::string& script);
// Quotes one word of such a script.
std::string native_quote(std::string_view word);
// Quotes one argument as this system spells a command line, for showing it to the user.
std::string display_quote(std::string_view word);

// Quotes one word of a command line for Microsoft's C runtime, which splits it again.
std::string windows_quote(std::string_view word);
// The same, and safe from cmd.exe too.
std::string cmd_quote(std::string_view word);
// Escapes text that goes between two existing quotes. `before_quote` says that the closing quote
// directly follows the text.
std::string cmd_escape(std::string_view text, bool before_quote);

}  // namespace felloe
