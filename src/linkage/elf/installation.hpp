// An imagined environment with a wheel installed in it. $ORIGIN counts from where a file is
// installed, which is not always where it lies in the archive. Paths are relative to the
// environment's prefix, as in "lib/python3.12/site-packages/demo/core.so" and "bin/tool".
#pragma once

#include <functional>
#include <map>
#include <set>

#include "linkage/elf/binary.hpp"
#include "wheel/wheel.hpp"

namespace felloe::linkage {

// What follows a leading $ORIGIN, as a relative path. Nothing for any other entry.
std::optional<std::string> below_origin(std::string_view entry);

// The search path entry by which a file in the folder `from` reaches the folder `to`.
std::string origin_entry(const fs::path& from, const fs::path& to);

class Installation {
 public:
  // Gives null for a file that turns out to be no library of the target.
  using Opener = std::function<const ElfBinary*()>;

  explicit Installation(const wheel::WheelName& name);

  const fs::path& site_packages() const { return site_packages_; }
  bool in_site_packages(const fs::path& path) const { return is_inside(path, site_packages_); }
  fs::path path_of(const wheel::Location& location) const;

  void add_folders_of(const fs::path& file);
  // Known by its file name and its soname.
  void add(const ElfBinary& binary);
  // A second name, which the loader follows to `binary`.
  void add_alias(const std::string& name, const ElfBinary& binary);
  // A library of another distribution, which is not read until it is wanted.
  void add_foreign(const fs::path& path, Opener opener);

  // Follows a relative path as the kernel does: ".." fails in a folder that is not there.
  std::optional<fs::path> follow(fs::path folder, const std::string& relative) const;
  const ElfBinary* at(const fs::path& path) const;
  // What a file in `folder` gets for `name` from the $ORIGIN entries among `entries`.
  const ElfBinary* search(const fs::path& folder, const Strings& entries,
                          const std::string& name) const;

  // The wheel's libraries of that file name, or failing that of that soname.
  std::vector<const ElfBinary*> own_named(const std::string& name) const;
  const ElfBinary* foreign_named(const std::string& name) const;

 private:
  fs::path site_packages_;
  std::set<std::string, std::less<>> folders_;
  std::map<std::string, Opener> files_;
  std::map<std::string, std::vector<const ElfBinary*>> by_file_name_, by_soname_;
  std::map<std::string, std::vector<fs::path>> foreign_;
};

}  // namespace felloe::linkage
