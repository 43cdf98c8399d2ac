// PE: PDBs are filed as a symbol server has them, and point to their sources in git.
#pragma once

#include "symbols/debug_format.hpp"

namespace felloe::symbols {

const DebugFormat& pe_debug_format();

}  // namespace felloe::symbols
