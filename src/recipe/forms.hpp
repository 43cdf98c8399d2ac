// Checks the values that a Build keeps as text.
#pragma once

#include "recipe/keys.hpp"

namespace felloe::recipe {

// The normal spelling of `text`. Throws a usage error where it does not have the form. Empty text
// has every form, and means that the key is not set.
std::string normal_spelling(Form form, const std::string& text);

}  // namespace felloe::recipe
