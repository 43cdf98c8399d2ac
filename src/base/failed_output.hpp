// The end of what the last logged command printed, kept so that its failure can be explained.
#pragma once

#include <string>

namespace felloe {

// Secrets are masked in it. It is empty where this thread's last logged command succeeded.
const std::string& output_of_failed_command();

}  // namespace felloe
