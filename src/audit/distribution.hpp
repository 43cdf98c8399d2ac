// Another distribution that supplies libraries, such as torch or nvidia-cublas-cu12.
#pragma once

#include <list>

#include "audit/installation.hpp"

namespace felloe::audit {

// The wheel file or the .dist-info folder that `source` means, given as Distribution takes it.
fs::path find_distribution(const std::string& source, const std::vector<fs::path>& folders,
                           const std::string& architecture);
// The files that the RECORD of an installed distribution lists.
Strings recorded_paths(const fs::path& dist_info);

class Distribution {
 public:
  // `source` is a wheel file, "NAME=FOLDER", or a name that is looked up in `folders`. A folder
  // may be a site-packages, a folder inside one, or a folder of wheels. Adds the libraries to
  // `installation`, which must not outlive this object.
  Distribution(const std::string& source, const std::vector<fs::path>& folders, Target target,
               Installation& installation);
  Distribution(const Distribution&) = delete;
  Distribution& operator=(const Distribution&) = delete;

  const std::string& name() const { return name_; }  // normalised
  const std::string& version() const { return version_; }

 private:
  void read_wheel(const fs::path& path, Installation& installation);
  void read_installed(const fs::path& dist_info, Installation& installation);
  // `file` is empty for a member of the wheel.
  const Binary* open(const std::string& member, const fs::path& installed, const fs::path& file);

  Target target_;
  std::string name_, version_;
  std::optional<wheel::Wheel> wheel_;
  std::map<std::string, std::unique_ptr<Binary>> opened_;
};

}  // namespace felloe::audit
