// Spells references to variables in the text of a POSIX shell, each as its place needs it, so that
// the value is neither split into words nor taken for a glob.
#pragma once

#include "base/text.hpp"

namespace felloe {

struct ShellReference {
  std::string name;        // of the placeholder, for messages
  Strings variables;       // one for each word
  bool is_users = false;   // the user named the variable, and so knows what it holds
  std::string text;        // goes in as it is where there are no variables
  std::string as_command;  // as in ShellValue
};

// No shell text can hold this character.
constexpr char reference_mark = '\0';

// `script` has one mark for each of `references`.
std::string put_references(std::string_view script, const std::vector<ShellReference>& references);

}  // namespace felloe
