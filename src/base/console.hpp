// Data goes to standard output, and talk to standard error.
#pragma once

#include <string_view>

namespace felloe {

void print(std::string_view data);
void say(std::string_view text);
// "warning: MESSAGE", as a line of talk.
void warn(std::string_view message);

// The width of the terminal that talk goes to, or 0 where it goes to none.
unsigned terminal_width();

}  // namespace felloe
