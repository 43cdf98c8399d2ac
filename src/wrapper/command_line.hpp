// Changing the options of a compiler's command, and those that it passes on to other programs.
//
// `-Wl,-L -Xlinker /usr/lib` is two options to the compiler and one to the linker. So the words for
// each program are gathered and read by its own grammar, and each change is then put back where
// the word came from. What is not changed keeps its spelling.
#pragma once

#include "wrapper/options.hpp"
#include "wrapper/response_files.hpp"

namespace felloe::wrapper {

// Returns the value that the option is to have, or nothing to drop the option.
using EditOption = std::function<std::optional<std::string>(const Option&)>;

// Calls `edit` for each option of each program, in the order of the command. `words` must have its
// response files expanded; `read` is for those of the other programs, as in `-Wl,@FILE`.
Strings edit_command_line(const Strings& words, Grammar grammar, const ReadFile& read,
                          const EditOption& edit);

}  // namespace felloe::wrapper
