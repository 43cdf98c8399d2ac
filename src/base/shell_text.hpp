// Putting values into a user's shell text, so that they stay text.
//
// A value of harmless characters goes in as it is, which is right in every place. For a POSIX shell
// any other value goes into a variable, which is set at the start of the script, and its place gets
// a reference. A shell never runs what a variable holds, so the quotes that are open at that place
// decide only how the reference is spelled. The result is shell text again, and can be filled in
// once more.
#pragma once

#include "base/text.hpp"

namespace felloe {

enum class ShellDialect { posix, cmd };

// A part of a script, and what goes in its place.
struct ShellValue {
  enum class Kind {
    words,       // they stay text
    variable,    // the shell reads its own variable `name`
    shell_text,  // the words go in as they are
  };

  std::size_t at = 0;
  std::size_t length = 0;
  std::string name;
  Strings words;
  Kind kind = Kind::words;
  std::string as_command;  // if given, this goes in instead outside all quotes
};

// `values` are in the order of their places. Throws a usage error for a place where no value can
// stay text.
std::string fill_script(ShellDialect dialect, std::string_view script,
                        const std::vector<ShellValue>& values);

// The names of the variables that fill_script() sets start with this.
constexpr std::string_view value_variable_prefix = "felloe_value_";

}  // namespace felloe
