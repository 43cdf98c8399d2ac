// The flags and variables that say where libraries are, shared by repair, audit and lddtree.
#pragma once

#include "cli/command.hpp"

namespace felloe::cli {

class LibrarySearch {
 public:
  // `wheels` adds the flags that only make sense for a wheel.
  void add_options(std::vector<Option>& options, bool wheels);

  // AUDITWHEEL_LD_LIBRARY_PATH, then LD_LIBRARY_PATH unless --ldpaths replaces it.
  std::vector<fs::path> library_path() const;
  std::optional<std::vector<fs::path>> system_path() const;
  // Those that were given, then the sys.path of the Python in use, if a name has to be looked up.
  std::vector<fs::path> site_packages() const;

  std::string sysroot = "/";
  Strings exclude, from_wheels, ignore;

 private:
  std::optional<std::string> ldpaths_;
  Strings site_packages_;
};

}  // namespace felloe::cli
