// Files that hold further arguments, which a command names as @FILE.
#pragma once

#include <functional>

#include "base/text.hpp"

namespace felloe::wrapper {

// The text of the file with that name, or nothing where it cannot be read.
using ReadFile = std::function<std::optional<std::string>(const std::string&)>;

// White space separates words, both kinds of quote group them, and a backslash takes the next
// character as it is, even between quotes.
Strings split_response_file(std::string_view text);
std::string response_file_text(const Strings& words);

// Replaces each @FILE by its words, also within such files. As in GCC, a name is always taken from
// the current folder, and one that cannot be read stays. Throws where files name each other.
Strings expand_response_files(const Strings& words, const ReadFile& read);

}  // namespace felloe::wrapper
