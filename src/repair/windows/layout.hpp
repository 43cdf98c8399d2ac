// Where each DLL goes, under which name, and what makes Windows find it.
//
// Python has Windows search the folder of the module that it imports, and the folders that Python
// code has added. So what a package needs goes into one folder, which its __init__.py adds. Where
// no code runs first, as for a top-level module or a program, the DLLs go beside the file itself.
#pragma once

#include "audit/windows/packages.hpp"
#include "repair/repair.hpp"
#include "repair/windows/hooks.hpp"

namespace felloe::repair::windows {

using audit::windows::Image;

struct Layout {
  std::map<const Image*, std::string> new_names;  // of the DLLs that are renamed
  std::map<std::string, const Image*> added;      // by member
  std::map<std::string, Hook> hooks;
  std::set<std::string> loaders;  // the modules that need add_module_loader()
  Strings warnings;
};

// `folder` is the wheel's folder for DLLs.
Layout lay_out(const audit::windows::Graph& graph, const audit::windows::Packages& packages,
               const std::string& folder, const WindowsOptions& options);

}  // namespace felloe::repair::windows
