// The loadable ELF files of a wheel, and the system that they are for.
#pragma once

#include "linkage/distribution.hpp"
#include "linkage/elf/installation.hpp"
#include "linkage/finding.hpp"

namespace felloe::linkage {

struct Contents {
  // `wanted` is the target that the user named, if any; otherwise the binaries decide, and the
  // wheel's tag settles a mixture. Members that match `ignore` count as data. Throws on a library
  // or program that is malformed.
  Contents(const wheel::Wheel& wheel, const std::optional<Target>& wanted, const Strings& ignore);
  // The installation refers back to this object.
  Contents(const Contents&) = delete;
  Contents& operator=(const Contents&) = delete;

  std::vector<const ElfBinary*> list() const;
  // See python_abi.hpp.
  Findings check_python_abi(const wheel::WheelName& name) const;
  // Puts another distribution's libraries into the installation. It must outlive this object.
  void add_distribution(const Distribution& distribution);

  Target target;
  Installation installation;
  std::vector<std::unique_ptr<ElfBinary>> binaries;  // of the target, by name
  Strings foreign;  // members for another architecture or C library
  Strings warnings;

 private:
  const ElfBinary* open(const Distribution& distribution, const std::string& member,
                        const fs::path& installed);

  // Null for a file that turned out to be no library of the target.
  std::map<fs::path, std::unique_ptr<ElfBinary>> opened_;
};

}  // namespace felloe::linkage
