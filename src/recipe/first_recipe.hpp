// The text of a project's first felloe.toml.
#pragma once

#include "recipe/build.hpp"
#include "recipe/cibuildwheel/translate.hpp"

namespace felloe::recipe {

// What does not carry over heads it, as comments.
std::string translated_recipe(const cibuildwheel::Translation& translation);

// From what the project's files show. `builds` are those that it gets with no recipe.
std::string guessed_recipe(const fs::path& project, const std::vector<Build>& builds);

}  // namespace felloe::recipe
