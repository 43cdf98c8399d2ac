// Signs the Mach-O files of a wheel with a user's command, as for a Developer ID. The repair has
// signed them ad hoc, which is all that a Mac needs to load them.
#pragma once

#include "codesign/authenticode.hpp"

namespace felloe::codesign {

// See command.hpp. Checks each new signature, and that the command changed no code or data.
std::vector<SignedFile> sign_macho_files(wheel::Wheel& wheel, const std::string& command);

}  // namespace felloe::codesign
