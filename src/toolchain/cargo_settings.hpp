// The part of the user's cargo configuration that says where crates come from. The rest, such as
// `rustflags` or a linker, is for the user's own machine and stays out of a release.
#pragma once

#include "base/system.hpp"
#include "base/text.hpp"

namespace felloe::toolchain {

// The variables that are secrets, whether or not the recipe names them.
constexpr const char* cargo_token_variables = "CARGO_REGISTRIES_*_TOKEN";

struct CargoSettings {
  // The `[source]` tables as TOML. cargo reads these from a file alone.
  std::string sources;
  // Registries, their tokens and the network, which thus reach no file.
  Variables variables;
  // The folders of this machine that stand in for registries.
  std::vector<fs::path> local_sources;
  fs::path file;  // empty where there is none
};

// `variables` are the user's. They name cargo's home, and outrank its files.
CargoSettings read_cargo_settings(const Variables& variables);

// cargo reads the configuration in each folder above the one that it works in, and cannot be told
// not to. These are the files above `folder` that hold more than the settings above.
std::vector<fs::path> intruding_cargo_files(const fs::path& folder);

}  // namespace felloe::toolchain
