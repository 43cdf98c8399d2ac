// Folds and annotations in the log of a CI service. Elsewhere there are none.
#pragma once

#include <string>
#include <string_view>

namespace felloe::report {

bool in_ci_service();

// Without the marks that start a command anywhere in a line.
std::string defused(std::string_view line);

// The lines before and after a fold.
std::string fold_start(const std::string& title);
std::string fold_end();

// `level` is "error" or "warning".
std::string annotation(std::string_view level, const std::string& title, std::string_view message);

}  // namespace felloe::report
