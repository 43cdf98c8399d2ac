#pragma once

#include <string>

namespace felloe::recipe {

// The page docs/recipe-keys.md.
std::string keys_as_markdown();

}  // namespace felloe::recipe
