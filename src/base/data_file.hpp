// The TOML files under data/, which the build embeds in the program.
#pragma once

#include <string_view>

#include "base/json.hpp"

namespace felloe {

// The file data/NAME as a tree. Tables keep the order in which the file has their keys.
//
// Each call parses the file, so keep the result in a static variable of the function that needs
// it: then a command pays only for the files that it uses.
Json read_data_file(std::string_view name);

// The same for TOML text that is part of the program. `origin` names it in an error. Dates and
// times are refused. Nesting is not limited, so users' files go through recipe/toml.cpp instead.
Json parse_data(std::string_view text, std::string_view origin);

}  // namespace felloe
