// The image of a container environment: named, known by an alias, or built from a Dockerfile.
#pragma once

#include "base/process.hpp"
#include "environment/settings.hpp"
#include "tools/provisioner.hpp"

namespace felloe::environment {

// The one that the recipe names, else the first on PATH. Throws where there is none.
recipe::ContainerEngine find_engine(const recipe::Environment& settings);
// The name of its program.
std::string container_engine(const recipe::Environment& settings);

// "pypa/manylinux_2_28_x86_64" for an alias; any other name as it is.
std::string image_name(const Settings& settings);

// Pulls or builds the image where that is needed, and returns its id.
std::string prepare_image(const Settings& settings, const fs::path& recipe_folder,
                          tools::Provisioner& provisioner);

}  // namespace felloe::environment
