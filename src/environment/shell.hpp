// Users' shell text. It runs in bash where there is one, else in sh.
#pragma once

#include "base/process.hpp"

namespace felloe::environment {

fs::path find_shell(const Variables& variables);

// Stops at the first command that fails.
Command shell_command(const std::string& script, const Variables& variables,
                      const fs::path& folder);

// The exported variables as they are after `script`. They come back through a pipe, since they
// may hold secrets. `what` names the script in an error.
Variables source_script(const std::string& script, const Variables& variables,
                        const fs::path& folder, const fs::path& fallback_folder,
                        std::string_view what);

}  // namespace felloe::environment
