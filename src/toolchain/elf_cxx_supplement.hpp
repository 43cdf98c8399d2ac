// The parts of libstdc++ that ready-built libraries need and that the platform's runtime lacks.
//
// conda-forge builds its C++ libraries against the newest runtime. The supplement is a small
// library with just the missing functions, taken from libstdc++'s archive. Its users ask for those
// by name, with no version, and the loader comes to the system's libstdc++ first. So on a new
// system they run as they were built to, and on an old one the supplement fills the gaps.
//
// An archive member also brings things that every runtime has, such as the ids of locale facets.
// The supplement exports those too, so that its own references go to the system's copy, and the
// process has one set of locales and streams.
#pragma once

#include "linkage/companion.hpp"
#include "toolchain/cxx_runtime.hpp"

namespace felloe::toolchain {

struct CxxSupplement {
  std::vector<linkage::Companion> companions;  // one for each binary that needs it
  fs::path archive_prefix;  // the conda prefix that its code came from; empty if none did
};

// Writes it to `file`, if any of `binaries` needs it. Where the missing parts cannot stand beside
// the platform's runtime, the log says why and there are no companions, so the repair refuses.
CxxSupplement make_cxx_supplement(tools::Provisioner& provisioner, const CxxRuntime& runtime,
                                  const std::vector<const linkage::Binary*>& binaries,
                                  const fs::path& file);

// Whether the build's packages have C++ libraries.
bool may_need_supplement(const Installation& installation);
// Installs what a supplement would be made from, so that a lock file can pin it before any repair.
void prepare_supplement(tools::Provisioner& provisioner, const Installation& installation);

// False for a runtime that has only the old std::string. The newer parts would bring a second set
// of locales to it.
bool can_be_supplemented(const linkage::Policy& policy);

}  // namespace felloe::toolchain
