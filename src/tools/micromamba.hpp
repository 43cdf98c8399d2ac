// Finding the conda installer, or obtaining one.
#pragma once

#include <string>

#include "base/system.hpp"
#include "base/text.hpp"
#include "store/leases.hpp"

namespace felloe::tools {

// FELLOE_CONDA_CHANNEL, for a mirror, else conda-forge by name.
std::string conda_channel();

// Throws on a system where felloe installs no conda packages. `specs` are named in the error.
void require_conda_support(const Strings& specs);

// "linux-64" for "x86_64".
std::string conda_subdir(const std::string& architecture);

// The one on PATH, else the release that data/python/obtain_micromamba.py pins.
fs::path find_micromamba(store::Leases& leases, bool offline);

// Throws where micromamba cannot read one of the user's settings files. It would go on without that
// file, and so without the mirror or the proxy that it names.
void check_conda_settings(const fs::path& micromamba, const Variables& variables);

}  // namespace felloe::tools
