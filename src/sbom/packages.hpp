// Which package a file of this machine belongs to.
#pragma once

#include "sbom/sbom.hpp"

namespace felloe::sbom {

// `file` has no links in it. Each of these gives nothing where its package manager is absent.
std::optional<Package> conda_owner(const fs::path& file);
std::optional<Package> system_owner(const fs::path& file, const fs::path& sysroot);

// For a part of a package URL.
std::string purl_escape(std::string_view text);

}  // namespace felloe::sbom
