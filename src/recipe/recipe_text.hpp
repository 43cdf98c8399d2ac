// Writes a recipe as TOML.
#pragma once

#include "recipe/node.hpp"

namespace felloe::recipe {

std::string recipe_text(const Node& recipe);

// One value, as it stands after "key = ".
std::string value_text(const Node& node);

}  // namespace felloe::recipe
