// From the settings of each build to a short recipe.
#pragma once

#include "recipe/node.hpp"

namespace felloe::recipe {

struct CellSettings {
  std::string python, platform;
  std::vector<Node> keys;  // each with its dotted name
};

// What all builds share goes into the recipe's tables, and the rest into `[[when]]`.
Node recipe_from_cells(const std::vector<CellSettings>& cells, const std::string& origin);

}  // namespace felloe::recipe
