// Finding the conda installer, or obtaining one.
#pragma once

#include <string>

#include "base/text.hpp"
#include "store/leases.hpp"

namespace felloe::tools {

// FELLOE_CONDA_CHANNEL, for a mirror, else conda-forge by name.
std::string conda_channel();

// Throws on a system where felloe installs no conda packages. `specs` are named in the error.
void require_conda_support(const Strings& specs);

// "linux-64" for "x86_64".
std::string conda_subdir(const std::string& architecture);

// The user's micromamba. Without one, py-rattler is taken from the Python package index and
// installs micromamba from the channel, so that felloe needs no download URL.
fs::path find_micromamba(store::Leases& leases, bool offline);

}  // namespace felloe::tools
