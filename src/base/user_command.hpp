// A user's line for this system's shell.
#pragma once

#include "base/process.hpp"

namespace felloe {

// Each "{name}" of `words` becomes those words, quoted. The line may hold a secret, so it travels
// in a variable and not as an argument.
Command user_command(const std::string& line, const std::map<std::string, Strings>& words);

// Throws "WHAT exited with ...", with the command's output, unless it succeeds.
void run_user_command(const Command& command, std::string_view what);

// Fills in what user_command() is given, with `quote` for each word.
std::string fill_words(std::string_view line, const std::map<std::string, Strings>& words,
                       std::string (*quote)(std::string_view));

}  // namespace felloe
