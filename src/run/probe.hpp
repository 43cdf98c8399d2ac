// Finds by building what a first recipe lacks.
#pragma once

#include "run/local_executor.hpp"
#include "run/project.hpp"

namespace felloe::run {

// Builds one Python of each variant with `first_recipe`, adds what was missing, and builds again,
// until every build passes. Gives the text with which they did. The wheels are not kept. Throws
// where a build fails for a reason that no setting mends, once it has shown that failure.
std::string probe_recipe(const ProjectOptions& project, const std::string& first_recipe,
                         const Execution& execution);

}  // namespace felloe::run
