// Finds and reads a recipe: felloe.toml, or [tool.felloe] in pyproject.toml. Where there is none,
// cibuildwheel's settings stand in for one.
#pragma once

#include "recipe/cibuildwheel/translate.hpp"
#include "recipe/node.hpp"

namespace felloe::recipe {

struct Recipe {
  fs::path file;    // empty where there is none
  fs::path folder;  // relative paths start here
  Node root;
  std::vector<Node> overrides;  // one table for each --set; they apply last
  std::optional<cibuildwheel::Translation> translation;  // where `root` is one

  fs::path lock_file() const;
};

// `settings` are the KEY=VALUE texts of --set. `request` has what else the command line says that
// a translation needs.
Recipe load_recipe(const fs::path& project, const std::optional<fs::path>& config,
                   const Strings& settings, cibuildwheel::Request request = {});

// Stands for all that a pyproject.toml says outside [tool.felloe] and [tool.cibuildwheel].
std::string pyproject_without_recipe(std::string_view text);

}  // namespace felloe::recipe
