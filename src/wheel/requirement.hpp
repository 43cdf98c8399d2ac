// A requirement, as PEP 508 defines it: name[extras] specifier-or-URL ; marker
#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"

namespace felloe::wheel {

struct Requirement {
  std::string name;  // as it was spelled
  Strings extras;
  std::string specifier;  // ">=1.2,<2"; empty for any version, and beside a URL
  std::string url;
  std::string marker;  // checked, but never evaluated

  // Throws for anything that an installer would refuse.
  static Requirement parse(std::string_view text);

  std::string text() const;
  // The extras of the requiring distribution that the marker names, normalised.
  Strings marker_extras() const;
};

}  // namespace felloe::wheel
