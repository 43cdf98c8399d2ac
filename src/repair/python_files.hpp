// The Python that a repair writes into a wheel.
#pragma once

#include "wheel/wheel.hpp"

namespace felloe::repair {

std::string python_string(std::string_view text);

// Behind what has to come first: comments, the docstring and imports from __future__.
std::size_t insertion_point(std::string_view code);

// A script that runs the program which was moved to `program`, below site-packages.
std::string launcher_script(const std::string& program);

// Makes the outermost package around `member` load `libraries` when it is imported, from whichever
// folder of sys.path has them. They are paths below site-packages, each after those that it needs.
// False if the member is in no package that has an __init__.py.
bool add_preloading(wheel::Wheel& wheel, const std::string& member, const Strings& libraries);

}  // namespace felloe::repair
