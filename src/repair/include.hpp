// Libraries and data files that go into the wheel under their own names.
#pragma once

#include "audit/contents.hpp"
#include "audit/loader.hpp"
#include "repair/repair.hpp"

namespace felloe::repair {

struct IncludedItem {
  fs::path path;
  std::string member;
  bool named = false;  // asked for itself, not as part of a folder
};

// Any part of `pattern` may be a glob.
std::vector<fs::path> matching_paths(const fs::path& pattern);
// Adds the file, or each file under the folder.
void add_tree(std::vector<IncludedItem>& items, const fs::path& path, const std::string& member,
              unsigned depth = 0);

struct Included {
  std::vector<const audit::Binary*> binaries;  // still to be edited and added
  std::vector<fs::path> folders;               // where dlopen() has to look, once installed
  std::vector<Supplied> supplied;
  std::vector<std::unique_ptr<audit::Binary>> programs;  // those that the loader does not own
};

// Adds the data files to the wheel, and makes the libraries known to the installation. Each of
// `requests` is "SOURCE[=TARGET]"; `folder` is the wheel's folder for libraries.
Included include_files(wheel::Wheel& wheel, const Strings& requests, const std::string& folder,
                       audit::Contents& contents, audit::Loader& loader);

}  // namespace felloe::repair
