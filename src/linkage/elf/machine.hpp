// The libraries of a machine, which is this one or a root folder that stands for another.
#pragma once

#include <map>

#include "linkage/elf/binary.hpp"
#include "linkage/elf/system.hpp"

namespace felloe::linkage {

class Machine {
 public:
  Machine(const fs::path& root, Target target);

  const Target& target() const { return target_; }

  // Where the absolute path that the machine's own files spell as `path` is.
  fs::path rooted(const fs::path& path) const;
  // With every link followed; one inside the root does not lead out of it. Nothing if it is absent.
  std::optional<fs::path> real_path(const fs::path& path) const;

  // The library at `path`, read once. Null for what the loader passes over: a file that is absent,
  // or is not a library of the target. Throws if it is one, but malformed.
  ElfBinary* library_at(const fs::path& path);

  // What to try for `name` when no search path has it, in order: ld.so.cache, the folders of
  // ld.so.conf and the default ones. Builds for particular CPUs (glibc-hwcaps) are left out.
  std::vector<fs::path> system_candidates(const std::string& name);
  const ElfBinary* system_library(const std::string& name);

  // The folders that a search path entry of a file in `origin` may mean.
  std::vector<fs::path> expand(const std::string& entry, const fs::path& origin) const;

 private:
  Strings library_folder_names() const;
  void read_cache();
  void read_configuration(const fs::path& file, unsigned depth);
  void read_system();

  fs::path root_;
  Target target_;
  std::map<fs::path, std::unique_ptr<ElfBinary>> opened_;
  std::map<std::string, ElfBinary*> tried_;
  bool system_read_ = false;
  std::multimap<std::string, std::string> cache_;
  Strings folders_;
};

}  // namespace felloe::linkage
