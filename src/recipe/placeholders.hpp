// `{name}` in the values of a recipe. Axes are filled in when the matrix is resolved, and paths
// when a job runs. Any other text in braces stays, as does `${name}`.
#pragma once

#include "base/system.hpp"
#include "base/text.hpp"

namespace felloe::recipe {

// In a command, a value is quoted to suit the place where it stands, so it stays one word of text.
enum class Syntax { plain, shell };

// Those that a job fills in.
const Strings& path_placeholders();

Strings placeholders_in(std::string_view text);
std::string fill(std::string_view text, const Variables& values, Syntax syntax);

// The last pass: `{env:NAME}` is taken from `variables`, and `{{name}}` becomes `{name}`.
std::string fill_last(std::string_view text, const Variables& values, const Variables& variables,
                      Syntax syntax);

}  // namespace felloe::recipe
