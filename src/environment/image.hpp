// The image of a container environment: named, known by an alias, or built from a Dockerfile.
#pragma once

#include "base/process.hpp"
#include "recipe/build.hpp"
#include "tools/provisioner.hpp"

namespace felloe::environment {

// podman or docker. Throws where there is none.
std::string container_engine(const recipe::Environment& settings);

// "pypa/manylinux_2_28_x86_64" for an alias; any other name as it is.
std::string image_name(const recipe::Build& build);

// Pulls or builds the image where that is needed, and returns its id.
std::string prepare_image(const recipe::Build& build, const fs::path& recipe_folder,
                          tools::Provisioner& provisioner);

}  // namespace felloe::environment
