// Environments that use the tools that are there: the host's, a module stack's or an image's.
#pragma once

#include "environment/environment.hpp"

namespace felloe::environment {

// The user's variables that choose tools, then what loading the modules makes of them.
Variables host_variables(const Request& request);

void wrap_host_compilers(const Request& request, Toolchain& toolchain, Variables& variables);

// The interpreter of the build's version.
std::optional<fs::path> find_host_python(const Environment& environment);

// The version of the environment's own interpreter, such as "3.12".
std::string own_python_version(const Environment& environment);

// Signatures of the compilers and tools on PATH, and of the lists of installed packages.
Variables host_fingerprint(const Environment& environment);

// The absolute folders in a variable such as LD_LIBRARY_PATH.
std::vector<fs::path> folders_in(const Variables& variables, const std::string& name);

// Lmod's start-up file for bash.
std::optional<fs::path> find_lmod();

}  // namespace felloe::environment
