// The JSON Schema of a recipe, for editors. It knows the keys and the shapes of their values;
// felloe's own reader checks more.
#pragma once

#include "base/json.hpp"

namespace felloe::recipe {

Json recipe_schema();

}  // namespace felloe::recipe
