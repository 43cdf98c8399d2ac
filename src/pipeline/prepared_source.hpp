// The source with the recipe's downloads and patches.
#pragma once

#include "recipe/build.hpp"

namespace felloe::pipeline {

// Takes and gives the digest of a stored tree. `project` is relative to its top.
std::string prepare_source(const std::string& tree, const std::string& project,
                           const recipe::Source& source, const fs::path& recipe_folder,
                           bool offline);

}  // namespace felloe::pipeline
