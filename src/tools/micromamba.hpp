// Finding the conda installer, or obtaining one.
#pragma once

#include <string>

#include "store/leases.hpp"

namespace felloe::tools {

// FELLOE_CONDA_CHANNEL, for a mirror, else conda-forge by name.
std::string conda_channel();

// "linux-64" for "x86_64".
std::string conda_subdir(const std::string& architecture);

// The user's micromamba. Without one, py-rattler is taken from the Python package index and
// installs micromamba from the channel, so that felloe needs no download address.
fs::path find_micromamba(store::Leases& leases, bool offline);

}  // namespace felloe::tools
