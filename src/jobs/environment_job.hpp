// Installs or inspects a variant's tools, so that a change in them reaches the keys of later jobs.
#pragma once

#include "jobs/setup.hpp"

namespace felloe::jobs {

struct EnvironmentJob {
  static constexpr Step step = Step::environment;

  struct Spec {
    Setup setup;
    Variables minimum_versions;
  };
  using Needs = NoNeeds;
  struct Output {
    Variables tools;    // a digest of each thing that it found, by a name for users
    std::string image;  // the id of a container's image
    std::optional<recipe::ContainerEngine> engine;  // the one that has that image
    std::string layer;                              // the name of a KeptLayer, or empty

    Strings trees() const { return {}; }
  };

  static Spec spec_of(const recipe::Build& build);
  static Output run(const Spec& spec, const Needs& needs, const Resources& resources);
};
FELLOE_FIELDS(EnvironmentJob::Spec, setup, minimum_versions)
FELLOE_FIELDS(EnvironmentJob::Output, tools, image, engine, layer)

}  // namespace felloe::jobs
