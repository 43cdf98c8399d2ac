// Folds and annotations in the log of a CI service. Elsewhere there are none.
#pragma once

#include <string>
#include <string_view>

namespace felloe::report {

bool in_ci_service();

// Without the marks that start a command anywhere in a line.
std::string defused(std::string_view line);

// No line of `log` is taken for a command of the service.
std::string folded(const std::string& title, std::string_view log);

// `level` is "error" or "warning".
std::string annotation(std::string_view level, const std::string& title, std::string_view message);

}  // namespace felloe::report
