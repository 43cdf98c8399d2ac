// Plans edits to the load commands of a Mach-O file, and signs the result ad hoc.
//
// The commands can only grow into the padding that the linker left behind them. Moving the code
// would change every address in the file, and Apple's own tools do not attempt that either.
#pragma once

#include <map>

#include "base/edit.hpp"
#include "base/text.hpp"

namespace felloe::macho {

struct Changes {
  std::optional<std::string> install_name;  // passed over in a file that has none
  std::map<std::string, std::string> renamed_libraries;
  Strings removed_rpaths;  // one that the file has twice is kept once in any case
  Strings added_rpaths;
  std::string identifier;  // for the signature; mostly the file's name
};

// Applies to every slice. It is empty where nothing changes, and macOS accepts each signature.
// Throws if the commands do not fit, or the file is malformed.
Edit plan_edit(ByteView bytes, const Changes& changes);

}  // namespace felloe::macho
