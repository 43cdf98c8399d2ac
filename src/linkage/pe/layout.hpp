// Where each DLL goes, under which name, and what makes Windows find it.
//
// Python has Windows search the folder of the module that it imports, and the folders that Python
// code has added. So what a package needs goes into one folder, which its __init__.py adds. Where
// no code runs first, as for a top-level module or a program, the DLLs go beside the file itself.
#pragma once

#include "linkage/options.hpp"
#include "linkage/pe/hooks.hpp"
#include "linkage/pe/packages.hpp"

namespace felloe::linkage {

struct Layout {
  std::map<const Object*, std::string> new_names;  // of the DLLs that are renamed
  std::map<std::string, const Object*> added;      // by member
  std::map<std::string, Hook> hooks;
  std::set<std::string> loaders;  // the modules that need add_module_loader()
  Strings warnings;
};

// `folder` is the wheel's folder for DLLs.
Layout lay_out(const wheel::Wheel& wheel, const Load& load, const Packages& packages,
               const std::string& folder, const WindowsOptions& options);

}  // namespace felloe::linkage
