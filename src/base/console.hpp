// Data goes to standard output, and diagnostics to standard error.
#pragma once

#include <string_view>

namespace felloe {

void print(std::string_view data);
void say(std::string_view text);
// "warning: MESSAGE", as a line of diagnostics.
void warn(std::string_view message);

// The width of the terminal that diagnostics go to, or 0 where they do not go to a terminal.
unsigned terminal_width();

}  // namespace felloe
