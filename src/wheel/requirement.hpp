// A requirement, as PEP 508 defines it: name[extras] specifier-or-URL ; marker
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace felloe::wheel {

struct Requirement {
  std::string name;  // as it was spelled
  Strings extras;
  std::string specifier;  // ">=1.2,<2"; empty for any version, and beside a URL
  std::string url;
  std::string marker;

  // Throws for anything that an installer would refuse.
  static Requirement parse(std::string_view text);
  static std::optional<Requirement> try_parse(std::string_view text);

  std::string text() const;
  // Whether the marker can hold where its variables have the `known` values. A comparison of any
  // other variable counts as true.
  bool may_apply(const std::map<std::string, std::string>& known) const;
  // Whether an install that asks for no extra can get it.
  bool is_unconditional() const { return may_apply({{"extra", ""}}); }
  // True for a version that is not one of PEP 440, since nothing can be said of it.
  bool allows(std::string_view version) const;
  // The extras of the requiring distribution that the marker names, normalised.
  Strings marker_extras() const;
};

}  // namespace felloe::wheel
