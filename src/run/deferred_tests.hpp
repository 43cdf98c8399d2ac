// Tests of wheels that were built earlier, or elsewhere.
#pragma once

#include "run/bundles.hpp"
#include "run/local_executor.hpp"
#include "run/project.hpp"
#include "store/prune.hpp"

namespace felloe::run {

struct SharedRunTest {
  std::string store;
  std::string id;
  bool again = false;  // also run the tests that have passed
  Strings stages;      // as `--stage` names them; all where there are none
};

// Whether `--stage` with these names selects the test job.
bool is_of_stages(const engine::Job& test, const Strings& stages);
// Throws a usage error for a name that no job has.
void check_stage_names(const Graph& graph, const Strings& stages);

// Runs the scans and tests of a shared run that have not passed, and records their outcomes in the
// store. Returns the selected builds.
Run test_shared_run(const store::ActiveRun& active, const SharedRunTest& request,
                    const ProjectOptions& options, const Execution& execution, Bundles& bundles);

// Tests a wheel as the recipe says, on each Python that is asked for, by default its oldest.
// A build record that lies with it gets the results.
Run test_loose_wheel(const fs::path& wheel, ProjectOptions options, const Strings& stages,
                     const Execution& execution, Bundles& bundles);

}  // namespace felloe::run
