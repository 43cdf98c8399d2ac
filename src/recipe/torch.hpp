// The [torch] table, which stands for the settings that every PyTorch extension needs. The facts of
// PyTorch's releases are in data/torch.toml.
#pragma once

#include "recipe/settings.hpp"

namespace felloe::recipe {

// Adds what the table stands for to the build's other settings.
void apply_torch(Build& build, const Settings& settings);

// What the wheel is to require; nothing without the table.
Strings torch_requirements(const Torch& torch);

struct TorchRelease {
  std::string version;
  std::string cuda;  // of its wheel on PyPI
};

// For a first recipe: the newest known release that the project's build requirements allow. Nothing
// unless they name torch or its setup.py imports it.
std::optional<TorchRelease> torch_for_project(const fs::path& project);

}  // namespace felloe::recipe
