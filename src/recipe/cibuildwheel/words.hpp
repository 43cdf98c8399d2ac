// Splits shell text into words, as far as is needed to see what it would do. Nothing is run.
#pragma once

#include "base/text.hpp"

namespace felloe::recipe::cibuildwheel {

struct Word {
  std::string raw;      // as it was written
  std::string value;    // without its quotes
  bool literal = true;  // it has no variable and no command substitution
};
using Words = std::vector<Word>;

// The simple commands between `;`, `&`, `|`, brackets and line ends, without comments.
std::vector<Words> simple_commands(std::string_view script);

// Only white space separates these. Throws where a quote is left open.
Words shell_words(std::string_view text);

// The name that `NAME=VALUE` assigns to; empty for any other word.
std::string assigned_name(const Word& word);

}  // namespace felloe::recipe::cibuildwheel
