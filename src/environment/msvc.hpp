// What a build gets where felloe itself runs on Windows. No script can stand in for a compiler
// there, so a variant's flags go into the variables that cl.exe and link.exe read themselves.
#pragma once

#include "environment/environment.hpp"

namespace felloe::environment {

// The user's variables that Windows programs and Visual Studio's tools need.
Variables windows_host_variables();

// For every job.
void add_windows_variables(const Request& request, Variables& variables);

// After the set-up script, so that it cannot drop them.
void add_msvc_flags(const Request& request, Variables& variables);

}  // namespace felloe::environment
