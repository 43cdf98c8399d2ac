// Which pushes start a pipeline, and which of its runs publish.
#pragma once

#include "ci/pipeline.hpp"

namespace felloe::ci {

struct ReleaseRules {
  Strings branch_triggers, tag_triggers;
  std::string condition;  // in the service's own language; empty where no run publishes
};

bool publishes(const recipe::Build& build);

ReleaseRules release_rules(const PipelineBuilds& builds, const Dialect& dialect);

}  // namespace felloe::ci
