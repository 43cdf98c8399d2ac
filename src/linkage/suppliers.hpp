// The distributions that may supply libraries to a wheel: those that it requires, and all that
// these require in turn, with their extras.
#pragma once

#include <list>

#include "linkage/distribution.hpp"
#include "model/target.hpp"
#include "wheel/requirement.hpp"

namespace felloe::linkage {

struct Supplier {
  Distribution distribution;
  bool is_named = false;
  // The wheel's own requirement that brings it, which is mostly itself. Empty if none does.
  std::string through;
};

struct SupplierSearch {
  Target target;
  Strings named;  // as find_distribution() takes them
  std::vector<fs::path> folders;
  // Otherwise only the named distributions count, with what they require.
  bool follows_all_requirements = false;
  bool takes_any_version = false;  // also one that a requirement rules out
};

struct Suppliers {
  std::list<Supplier> found;  // the named ones first
  Strings unseen;             // required, but in none of the folders at a version that fits

  const Supplier* find(const std::string& name) const;
};

Suppliers find_suppliers(const wheel::Wheel& wheel, const SupplierSearch& search);

// Those of the wheel's requirements that name the distribution and can hold on the target, whether
// or not they need an extra.
std::vector<wheel::Requirement> requirements_on(const wheel::Wheel& wheel, const Target& target,
                                                const std::string& name);

}  // namespace felloe::linkage
