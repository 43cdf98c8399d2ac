// Builds third-party code into a prefix, once for all Pythons of a variant.
//
// A prefix holds its own path, in .pc files and scripts, so it is built where it stays: in an entry
// of the cache whose name comes from the job's key. The store has a copy to restore it from.
#pragma once

#include "base/file.hpp"
#include "jobs/setup.hpp"
#include "scan/scan.hpp"
#include "store/leases.hpp"

namespace felloe::jobs {

struct DependenciesJob {
  static constexpr Step step = Step::dependencies;

  struct Spec {
    Setup setup;
    recipe::Dependencies dependencies;
  };
  using Needs = NoNeeds;
  struct Output {
    std::string entry;                     // its name in the cache
    std::string prefix;                    // the stored copy
    std::vector<fs::path> linked_folders;  // the machine's own that the linker was given
    scan::Findings findings;               // for the scan to judge
    Strings system_packages;               // the names that its commands gave to yum and its kin

    Strings trees() const { return {prefix}; }
  };

  static Spec spec_of(const recipe::Build& build);
  static Output run(const Spec& spec, const Needs& needs, const Resources& resources);
};
FELLOE_FIELDS(DependenciesJob::Spec, setup, dependencies)
FELLOE_FIELDS(DependenciesJob::Output, entry, prefix, linked_folders, findings, system_packages)

// Puts the prefix back where it is gone or harmed. While this object lasts, no run replaces it.
class PrefixInUse {
 public:
  explicit PrefixInUse(const std::optional<DependenciesJob::Output>& dependencies);

  // Empty where the build has no dependencies.
  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  store::Leases leases_;
  std::optional<FileLock> in_use_;
};

}  // namespace felloe::jobs
