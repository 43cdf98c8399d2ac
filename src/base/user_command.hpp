// A user's line for this system's shell.
#pragma once

#include "base/process.hpp"
#include "base/shell_text.hpp"

namespace felloe {

// Each "{name}" of `words` becomes those words, which stay text. The line may hold a secret, so it
// travels in a variable and not as an argument.
Command user_command(const std::string& line, const std::map<std::string, Strings>& words);

// Throws "WHAT exited with ...", with the command's output, unless it succeeds.
void run_user_command(const Command& command, std::string_view what);

// Fills in what user_command() is given.
std::string fill_words(ShellDialect dialect, std::string_view line,
                       const std::map<std::string, Strings>& words);

// Adds the last two arguments to `shell`, which has its variables and ends with options such as
// -e. It then runs `script`, which is in no argument and in no variable of the programs it starts.
Command with_posix_script(Command shell, const std::string& script);

}  // namespace felloe
