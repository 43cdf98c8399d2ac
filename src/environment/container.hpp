// Runs felloe itself in a container. The program is static, so it runs in any image; the cache is
// mounted at its own path, so a job does inside exactly what it would do on a host, and the repair
// sees the image's libraries.
#pragma once

#include "base/process.hpp"
#include "environment/settings.hpp"

namespace felloe::environment {

struct ContainerRun {
  std::string image;
  Strings arguments;  // of felloe
  fs::path recipe_folder;
  std::vector<fs::path> readable, writable;  // mounted at their own paths
  bool needs_network = false;                // even where the recipe says "none"
  bool interactive = false;
};

// The container is removed however this ends. Some clients lose the exit code, so the caller
// judges by what the command wrote.
Exit run_in_container(const Settings& settings, const ContainerRun& run);

}  // namespace felloe::environment
