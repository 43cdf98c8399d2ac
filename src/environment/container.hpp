// Runs felloe itself in a container. The program is static, so it runs in any image; the cache is
// mounted at its own path, so a job does inside exactly what it would do on a host, and the repair
// sees the image's libraries.
#pragma once

#include "environment/engine.hpp"

namespace felloe::environment {

struct ContainerRun {
  std::string image;
  std::optional<Layer> layer;
  Strings arguments;  // of felloe
  fs::path recipe_folder;
  std::vector<fs::path> readable, writable;  // mounted at their own paths
  std::vector<Mount> mounts;                 // beside the recipe's
  bool needs_network = false;                // even where the recipe says "none"
  bool interactive = false;
};

// `environment.mounts`. Throws where a folder is missing.
std::vector<Mount> recipe_mounts(const recipe::Environment& wanted, const fs::path& recipe_folder);

// What an engine is to start for this run.
Container container_for(const Settings& settings, const ContainerRun& run);

}  // namespace felloe::environment
