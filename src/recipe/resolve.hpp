// From a recipe to its list of Builds. Nothing below this reads configuration.
#pragma once

#include <functional>

#include "recipe/build.hpp"
#include "recipe/choose.hpp"
#include "recipe/project_facts.hpp"
#include "recipe/recipe.hpp"

namespace felloe::recipe {

// The run that the conditions of [[when]] are judged for. A pipeline file has to serve them all.
enum class Occasion { this_run, push_to_main, any_branch, any_tag, schedule };

// From the command line. Each item of a list may hold several, between commas.
struct Selection {
  Strings pythons, platforms;  // replace their axes
  Strings only, skip;          // globs on ids
  std::string variant;         // the one Variant::name() that is wanted; empty for all
  // The builds will not run here, so those that need another kind of machine are accepted.
  bool other_machines = false;
  Occasion occasion = Occasion::this_run;

  bool allows(const BuildId& id) const;
  // For a build of which only the id's text is known. It looks at `only` and `skip` alone.
  bool allows(const std::string& id) const;
  bool narrows() const;
};

// What resolving needs to know from outside the recipe.
struct ProjectQueries {
  std::function<const ProjectFacts&(const Source&)> facts;
  // The Python of a host or modules environment, for a matrix that names none.
  std::function<Interpreter(const Build&)> own_python;
  // Asked before Rust is added to a build whose recipe does not mention it.
  std::function<bool()> may_add_rust = [] { return true; };
};

// Throws a usage error, with the file and line, for a recipe that is wrong or cannot be built.
std::vector<Build> resolve(const Recipe& recipe, const Selection& selection,
                           const ProjectQueries& queries,
                           const HostRules& host = rules_of_this_host());

// Whether a project's version meets a `[[when]]`'s specifier or glob. A pre-release counts as
// its release, so that the nightlies of 2.4 get the settings of 2.4.
bool version_matches(const std::string& pattern, const std::string& version);

}  // namespace felloe::recipe
