// Heuristics that tell a real secret from a placeholder, an example or an identifier.
#pragma once

#include <string_view>

namespace felloe::scan {

// "xxxxxxxx" and "...EXAMPLE" are made up.
bool looks_made_up(std::string_view token);
// "getElementById" and "read_from_file" are made of words.
bool looks_like_words(std::string_view text);

enum class Password { placeholder, weak, strong };
Password judge_password(std::string_view text);

}  // namespace felloe::scan
