// The names of licences. CycloneDX accepts only SPDX's own as an id or in an expression.
#pragma once

#include <string>
#include <string_view>

namespace felloe::sbom {

enum class LicenceForm { id, expression, name };

// Goes by the common licences in data/licences.txt; any other is given as a name.
LicenceForm licence_form(std::string_view licence);

// "GPL-2+ or Expat" gives "GPL-2.0-or-later OR MIT". Text that has no such form stays as it is.
std::string spdx_from_debian(const std::string& licence);

}  // namespace felloe::sbom
