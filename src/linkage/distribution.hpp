// Another distribution that supplies libraries, such as torch or nvidia-cublas-cu12.
#pragma once

#include <list>

#include "base/file.hpp"
#include "wheel/wheel.hpp"

namespace felloe::linkage {

// The wheel file or the .dist-info folder that `source` means. That is a wheel file, "NAME=FOLDER",
// or a name to look up in `folders`. A folder may be a site-packages, a folder inside one, or a
// folder of wheels, where the one whose platform ends in `machine` is taken.
fs::path find_distribution(const std::string& source, const std::vector<fs::path>& folders,
                           const std::string& machine);

// The same for a distribution that no user has named. Empty unless there is exactly one.
fs::path look_for_distribution(const std::string& name, const std::vector<fs::path>& folders,
                               const std::string& machine);

// Such distributions are large, so no file is read before it is asked for.
class Distribution {
 public:
  // `path` is a wheel file or a .dist-info folder.
  explicit Distribution(const fs::path& path);

  const std::string& name() const { return name_; }  // normalised
  const std::string& version() const { return version_; }
  Strings requirements() const;  // as Requires-Dist has them

  // As the archive or RECORD names them.
  const Strings& members() const { return members_; }
  // For an installed member, the path counts from site-packages and may start with "..".
  wheel::Location location(const std::string& member) const;
  // Where an installed member is; empty for one of a wheel.
  fs::path file(const std::string& member) const;
  // Nothing where an installed file is gone. The view lasts as long as this object.
  std::optional<ByteView> content(const std::string& member) const;

 private:
  fs::path path_;
  std::string name_, version_;
  Strings members_;
  std::optional<wheel::Wheel> wheel_;
  mutable std::list<MappedFile> mappings_;
};

}  // namespace felloe::linkage
