// The text of a project's first felloe.toml.
#pragma once

#include "recipe/build.hpp"
#include "recipe/cibuildwheel/translate.hpp"

namespace felloe::recipe {

// What does not carry over heads it, as comments.
std::string translated_recipe(const cibuildwheel::Translation& translation);

// From what the project's files show. `builds` are those that it gets with no recipe. With
// `runs_own_tests`, a folder of tests becomes the test command.
std::string guessed_recipe(const fs::path& project, const std::vector<Build>& builds,
                           bool runs_own_tests);

// A first recipe with each of `settings`, such as `environment.fortran = true`, in its table. Of
// the comments, those that head the text stay.
std::string with_settings(const std::string& text, const Strings& settings);

}  // namespace felloe::recipe
