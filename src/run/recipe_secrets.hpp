// Finding a recipe's secrets, and keeping them out of the specs that are saved or shared.
#pragma once

#include "engine/job.hpp"
#include "recipe/build.hpp"

namespace felloe::run {

// Adds the variables that `environment.secrets` names, whether this process has them or the recipe
// sets them, and the logins in URLs. `project` is the folder of the build's source.
void add_secrets_of(const recipe::Build& build, const fs::path& project,
                    const fs::path& recipe_folder);

// Puts references in place of the secrets. The spec can still be read as its type, so one of
// felloe's own words, such as "native", stays even where a secret is the same word.
void hide_secrets_of(engine::Job& job);

}  // namespace felloe::run
