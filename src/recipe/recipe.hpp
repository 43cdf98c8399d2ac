// Finds and reads a recipe: felloe.toml, or [tool.felloe] in pyproject.toml.
#pragma once

#include "recipe/node.hpp"

namespace felloe::recipe {

struct Recipe {
  fs::path file;    // empty where there is none
  fs::path folder;  // relative paths start here
  Node root;
  std::vector<Node> overrides;  // one table for each --set; they apply last

  fs::path lock_file() const;
};

// `settings` are the KEY=VALUE texts of --set.
Recipe load_recipe(const fs::path& project, const std::optional<fs::path>& config,
                   const Strings& settings);

// Stands for all that a pyproject.toml says outside [tool.felloe].
std::string pyproject_without_recipe(std::string_view text);

}  // namespace felloe::recipe
