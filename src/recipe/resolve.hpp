// From a recipe to its list of Builds. Nothing below this reads configuration.
#pragma once

#include <functional>

#include "recipe/build.hpp"
#include "recipe/project_facts.hpp"
#include "recipe/recipe.hpp"

namespace felloe::recipe {

// From the command line. Each item may hold several, between commas.
struct Selection {
  Strings pythons, platforms;  // replace their axes
  Strings only, skip;          // globs on ids

  bool admits(const std::string& id) const;
  bool narrows() const {
    return !(pythons.empty() && platforms.empty() && only.empty() && skip.empty());
  }
};

// The questions that resolving asks of the world.
struct Inquiries {
  std::function<const ProjectFacts&(const Source&)> facts;
  // "3.12": the Python of a host or modules environment, for a matrix that names none.
  std::function<std::string(const Build&)> own_python;
};

std::vector<Build> resolve(const Recipe& recipe, const Selection& selection,
                           const Inquiries& inquiries);

// Whether a project's version meets a `[[when]]`'s specifier or glob. A pre-release counts as
// its release, so that the nightlies of 2.4 get the settings of 2.4.
bool version_matches(const std::string& pattern, const std::string& version);

}  // namespace felloe::recipe
