// Makes the project's sdist, which the compile jobs of a variant then build from.
#pragma once

#include "jobs/dependencies_job.hpp"
#include "jobs/held_secrets.hpp"

namespace felloe::jobs {

struct SdistJob {
  static constexpr Step step = Step::sdist;

  struct Spec {
    Setup setup;
    recipe::Compile build;  // only what a backend gets: requirements, variables and settings
    bool is_torch_extension = false;
  };
  struct Needs {
    std::optional<DependenciesJob::Output> dependencies;

    Strings system_packages() const {
      return dependencies ? dependencies->system_packages : Strings{};
    }
  };
  struct Output {
    StoredFile file;
    std::string source;  // its content as a stored tree, in the place of the project's folder
    HeldSecrets held_secrets;

    Strings trees() const { return {file.tree, source}; }
  };

  static Spec spec_of(const recipe::Build& build);
  static Output run(const Spec& spec, const Needs& needs, const Resources& resources);
};
FELLOE_FIELDS(SdistJob::Spec, setup, build, is_torch_extension)
FELLOE_FIELDS(SdistJob::Needs, dependencies)
FELLOE_FIELDS(SdistJob::Output, file, source, held_secrets)

// For a build that failed: a sentence on the files of the source that the sdist lacks. Both are
// stored trees. Empty where it lacks none that a build could need.
std::string describe_omissions(const std::string& source, const std::string& sdist);

}  // namespace felloe::jobs
