// Finding a Python that is already installed.
#pragma once

#include "environment/environment.hpp"

namespace felloe::environment {

// The one that `environment.python` names, else the first on PATH that has the build's version.
std::optional<fs::path> find_host_python(const Environment& environment);

// "set environment.python to VALUE", with conda-forge's Python as the alternative where it is one.
std::string python_hint(const Environment& environment, std::string_view value);

}  // namespace felloe::environment
