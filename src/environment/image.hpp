// The image of a container environment: named, known by an alias, or built from a Dockerfile.
#pragma once

#include "environment/engine.hpp"
#include "tools/provisioner.hpp"

namespace felloe::environment {

// "pypa/manylinux_2_28_x86_64" for an alias; any other name as it is.
std::string image_name(const Settings& settings);

// Pulls or builds the image where that is needed, and returns its id.
std::string prepare_image(Engine& engine, const Settings& settings, const fs::path& recipe_folder,
                          tools::Provisioner& provisioner);

}  // namespace felloe::environment
