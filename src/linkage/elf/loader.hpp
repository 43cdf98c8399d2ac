// A model of ld.so, glibc's and musl's.
//
// It loads one file at a time into an empty process: breadth first, in DT_NEEDED order, taking a
// library that is already loaded before it searches. No answer carries over from one load to the
// next, because one name can mean two files.
//
// Two machines are involved. What the installed wheel reaches through $ORIGIN comes first, since
// that is all that its users will have. Only then is the build machine searched, as ld.so would.
#pragma once

#include "linkage/elf/installation.hpp"
#include "linkage/elf/machine.hpp"
#include "linkage/elf/policy.hpp"
#include "linkage/excludes.hpp"
#include "linkage/options.hpp"

namespace felloe::linkage {

// Whether to read the libraries that the policy promises, and those of drivers.
enum class SystemLibraries { assume, load };

class Loader {
 public:
  // `policy` says which libraries the system supplies.
  Loader(const Installation& installation, const Policy& policy, SearchOptions options,
         SystemLibraries system_libraries);

  Load load(const ElfBinary& root, const fs::path& found_at = {});
  // Loads that between them reach every one of `binaries`, starting from those that none needs.
  Graph load_all(const std::vector<const ElfBinary*>& binaries);

  // The libraries whose names match a glob, in the first folder of this machine that has any and
  // that dlopen() would search from one of `callers`.
  std::vector<fs::path> locate(const std::string& pattern,
                               const std::vector<const ElfBinary*>& callers);

  Machine& machine() { return machine_; }
  Strings unused_excludes() const { return excludes_.unused(); }

 private:
  struct Found {
    const ElfBinary* binary = nullptr;
    Via via = Via::none;
    fs::path path;
    std::string remark;
  };

  // The search paths that the objects of the current load hand down to those that they need.
  struct HandedDown {
    std::vector<std::vector<std::size_t>> owners;  // by object, nearest first
    std::map<Strings, std::size_t> latest_with;    // by a path and the folders that it counts from
  };

  bool has_runpath(const Object& object) const;
  void note_handed_down(const Load& load, std::size_t index);
  std::vector<std::size_t> path_owners(const Load& load, std::size_t asker) const;
  Found find_installed(const Load& load, std::size_t asker, const std::string& name) const;
  std::vector<std::pair<fs::path, Via>> candidates(const Load& load, std::size_t asker,
                                                   const std::vector<std::size_t>& owners,
                                                   const std::string& name);
  std::vector<std::pair<fs::path, Via>> system_candidates(const std::string& name);
  Found try_paths(const std::vector<std::pair<fs::path, Via>>& paths);
  Found find_outside(const Load& load, std::size_t asker, const std::string& name);
  Found find_anywhere(const Load& load, std::size_t asker, const std::string& name);
  std::string explain_missing(const Load& load, std::size_t asker, const std::string& name);
  std::pair<Source, Found> resolve(const Load& load, std::size_t asker, const std::string& name);
  std::optional<Source> source_by_name(const std::string& name);
  Source source_of(const Found& found, Source asker);

  const Installation& installation_;
  Policy policy_;
  SearchOptions options_;
  Machine machine_;
  SystemLibraries system_libraries_;
  Excludes excludes_;
  HandedDown handed_down_;
};

}  // namespace felloe::linkage
