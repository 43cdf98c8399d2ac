// Tests of wheels that were built earlier, or elsewhere.
#pragma once

#include "pipeline/executors.hpp"
#include "pipeline/project.hpp"
#include "store/prune.hpp"

namespace felloe::pipeline {

// Runs the scans and tests of a shared run that have not passed, or with `again` all, and records
// their outcomes in the store. Returns the selected builds.
Run test_shared_run(const store::ActiveRun& active, const std::string& store, const std::string& id,
                    const ProjectOptions& options, const Execution& execution, bool again);

// Tests a wheel as the recipe says, on each Python that is asked for, by default its oldest.
// A build record that lies with it gets the results.
Run test_loose_wheel(const fs::path& wheel, ProjectOptions options, const Execution& execution);

}  // namespace felloe::pipeline
