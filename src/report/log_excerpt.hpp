// The parts of a job's log that are worth showing, without terminal codes.
#pragma once

#include <functional>

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe::report {

// From the stage that failed: the first errors with some lines around them, and the end.
Strings log_excerpt(const fs::path& log);

std::string last_line(const fs::path& log);

// Behind a bar, which also keeps a CI service from taking a line for a command of its own.
std::string indented(const Strings& lines);

// The same for a whole log, of any size, which `write` gets in pieces.
void write_indented(const fs::path& log, const std::function<void(std::string_view)>& write);

}  // namespace felloe::report
