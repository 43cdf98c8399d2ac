// Helpers for the Python code that a repair writes into a wheel.
#pragma once

#include <string>
#include <string_view>

namespace felloe::linkage {

// As a string literal.
std::string python_string(std::string_view text);

// Where new code can go: behind comments, the docstring and imports from __future__.
std::size_t insertion_point(std::string_view code);

}  // namespace felloe::linkage
