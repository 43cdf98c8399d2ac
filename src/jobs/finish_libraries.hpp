// Makes ready-built libraries work away from the conda prefix that they were installed in: their
// paths lead to the system or into the wheel, and they get what the platform's libstdc++ lacks.
#pragma once

#include "jobs/finish_job.hpp"
#include "jobs/resources.hpp"
#include "repair/prefix_paths.hpp"
#include "repair/repair.hpp"
#include "sbom/sbom.hpp"

namespace felloe::jobs {

class LibraryAdapter {
 public:
  // Adds its part to `options`, which must not outlive it.
  LibraryAdapter(const FinishJob::Spec& spec, wheel::Wheel& wheel,
                 const environment::Environment& environment, const Resources& resources,
                 repair::RepairOptions& options);
  LibraryAdapter(const LibraryAdapter&) = delete;
  LibraryAdapter& operator=(const LibraryAdapter&) = delete;

  // It holds the files that it makes.
  const fs::path& folder() const { return folder_; }
  // Whether the repair may have to install a conda package.
  bool may_install() const;

  // After the repair, it corrects the libraries that the wheel already had. Gives a finding for
  // each library whose data stayed behind. Throws if the recipe bundles data that no library reads.
  scan::Findings finish(const repair::RepairResult& repaired);
  // The libraries that it made, for the SBOM.
  std::vector<sbom::DeclaredLibrary> made_libraries() const;

 private:
  void include_data(const Strings& entries, const std::string& libraries_folder, Strings& include);
  std::vector<linkage::Companion> make_companions(const std::vector<const linkage::Binary*>& all);
  bool may_come_from(const linkage::Binary& library, const fs::path& prefix) const;
  void plan_paths(const linkage::Binary& library, std::vector<linkage::Companion>& companions);
  fs::path with_new_paths(const fs::path& library) const;

  wheel::Wheel& wheel_;
  const environment::Environment& environment_;
  const toolchain::Installation& installation_;
  const Resources& resources_;
  fs::path folder_;
  std::vector<repair::BundledData> data_;
  std::map<fs::path, repair::PrefixPaths> paths_;  // by file of this machine
  std::map<std::string, repair::PrefixPaths> member_paths_;
  fs::path archive_prefix_;
};

}  // namespace felloe::jobs
