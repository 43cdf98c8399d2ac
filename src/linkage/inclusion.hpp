// What --include has to ask a format. repair/include.cpp does the rest.
#pragma once

#include <optional>

#include "base/format.hpp"
#include "linkage/report.hpp"

namespace felloe::linkage {

struct IncludedFile {
  fs::path path;
  std::string member;
  bool named = false;  // asked for itself, and not as part of a folder
};

struct DataFile {
  fs::path path;
  unsigned mode = 0644;
};

class Inclusion {
 public:
  virtual ~Inclusion() = default;

  // The requests in one argument, where the system's users write lists such as "a.dll;b.dll".
  virtual Strings split_request(const std::string& request) const = 0;
  // The folder of the wheel, ending in a slash, for a request that names no target.
  virtual std::string default_folder() const = 0;
  // Whether `target` cannot be meant as the new name of `file`, and so is a folder.
  virtual bool is_folder(const std::string& target, const fs::path& file) const = 0;

  // The files that a name, path or glob means on the loader's search path or in the sysroot.
  virtual std::vector<fs::path> locate(const std::string& source) = 0;
  virtual bool wheel_has_library(const std::string& name) const = 0;
  // Whether this is the name that a library with several gives itself. Such files are added first.
  virtual bool is_own_name(const fs::path& path) = 0;

  // Makes a binary part of the link graph, unless an earlier repair has put it there. Any other
  // file is given back, for the caller to add. Throws on a library that must not be bundled.
  virtual std::optional<DataFile> add(const IncludedFile& file, Report& report) = 0;
};

}  // namespace felloe::linkage
