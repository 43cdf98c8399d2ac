// The user's proxy, mirror and certificate settings, and retries of network requests.
#pragma once

#include <functional>
#include <string_view>

#include "base/system.hpp"

namespace felloe::tools {

// The variables of this process that say how to reach the network. They are passed to every
// command, and are not part of any job's key.
Variables network_variables();

// The same variables, with the user's home and PATH, for an installer that reads the user's
// configuration.
Variables installer_variables();

// Calls `attempt` until it returns true, a few times and with growing pauses.
bool with_retries(std::string_view what, const std::function<bool()>& attempt);

}  // namespace felloe::tools
