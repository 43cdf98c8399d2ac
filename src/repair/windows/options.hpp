// What a repair takes for Windows wheels alone. Names of DLLs may be globs, in any letter case.
#pragma once

#include <vector>

#include "base/format.hpp"
#include "base/text.hpp"

namespace felloe::repair {

struct WindowsOptions {
  std::vector<fs::path> dll_path;  // searched in order, before the library path
  // The library path is that of a build, which installs DLLs into `bin` beside `lib`. Search those
  // folders before `dll_path`, and count all that are searched among the origins.
  bool search_build_folders = false;
  Strings no_mangle;  // DLLs to bundle under their own names
  // Leave the DLLs that the wheel has as they are; what they import then keeps its name.
  bool keep_existing = false;
  Strings namespace_packages;    // dotted names
  bool custom_patch = false;     // the hook replaces each line "# delvewheel: patch"
  bool include_symbols = false;  // bundle the .pdb beside each DLL too
  bool include_imports = false;  // and the .lib
};

}  // namespace felloe::repair
