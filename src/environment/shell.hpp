// Users' shell text. It runs in bash where there is one, else in sh; on Windows in cmd.exe.
#pragma once

#include "base/process.hpp"

namespace felloe::environment {

// The commands that run a script, in order. The first that fails must end it.
std::vector<Command> script_commands(const std::string& script, const Variables& variables,
                                     const fs::path& folder);

// A shell for the user, with `name` in its prompt. It runs `script`, unless that is empty.
Command interactive_shell(const std::string& script, const std::string& name, Variables variables,
                          const fs::path& folder);

// The script that runs a file of commands in the same shell.
std::string sourcing(const fs::path& file);

// The exported variables as they are after `script`. They come back through a pipe, since they
// may hold secrets. Those that `secrets` selects are masked from then on. `what` names the script
// in an error.
Variables source_script(const std::string& script, const Variables& variables,
                        const Strings& secrets, const fs::path& folder,
                        const fs::path& fallback_folder, std::string_view what);

}  // namespace felloe::environment
