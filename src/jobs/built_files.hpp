// Finds what a build has left: its wheels, and the files of `build.outputs` and `build.artifacts`.
#pragma once

#include "environment/environment.hpp"
#include "jobs/setup.hpp"
#include "jobs/workspace.hpp"

namespace felloe::jobs {

// Make it before the build, so that it can tell new wheels from those that lay in the source.
class BuiltWheels {
 public:
  // `more_names` are those of `build.more-wheels`.
  BuiltWheels(const Workspace& workspace, const Strings& more_names);

  // The main wheel, and then one for each of those names. Throws where there are any others.
  std::vector<fs::path> all() const;
  fs::path main() const { return all().front(); }

 private:
  std::vector<fs::path> new_wheels() const;

  const Workspace& workspace_;
  const Strings& more_names_;
  std::map<fs::path, std::string>
      earlier_;  // each with a signature that changes when it is written
};

// The digest of a stored tree, in which each file keeps its path below the nearest of the job's
// folders. Empty where there are no globs.
std::string keep_outputs(const Strings& globs, const environment::Environment& environment,
                         const Workspace& workspace);
FurtherFiles keep_artifacts(const Strings& globs, const environment::Environment& environment,
                            const Workspace& workspace);

}  // namespace felloe::jobs
