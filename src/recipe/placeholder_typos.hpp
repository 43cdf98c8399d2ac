// Tells a mistyped placeholder from other text in braces, such as a Python f-string.
#pragma once

#include <optional>

#include "base/text.hpp"

namespace felloe::recipe {

// The placeholder that `word` is one letter away from. A recipe with such a word is refused.
std::optional<std::string> misspelled_placeholder(const std::string& word, const Strings& known);

// The placeholder that `word` may have been meant as. Such a word only gets a warning.
std::optional<std::string> similar_placeholder(const std::string& word, const Strings& known);

}  // namespace felloe::recipe
