// The project and the version that the name of a wheel or an sdist gives.
#pragma once

#include "wheel/version.hpp"

namespace felloe::wheel {

bool is_sdist_name(std::string_view file_name);

struct ReleaseName {
  std::string project;  // normalised
  Version version;

  // Throws for any other name.
  static ReleaseName of_file(std::string_view file_name);
};

}  // namespace felloe::wheel
