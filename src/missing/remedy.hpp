// What a recipe must gain so that its build finds what it lacked.
#pragma once

#include "base/fields.hpp"

namespace felloe::missing {

struct Remedy {
  Strings packages;        // for environment.packages
  Strings header_folders;  // for CPATH
  bool fortran = false;
  std::string accelerator;

  bool operator==(const Remedy&) const = default;
  bool empty() const { return *this == Remedy{}; }
  void add(const Remedy& more);
};
FELLOE_FIELDS(Remedy, packages, header_folders, fortran, accelerator)

// One line of a recipe.
struct RecipeLine {
  std::string table, key;
  std::string value;  // as TOML
};

// `step` is the table of the commands that need the header folders: "build" or "dependencies".
std::vector<RecipeLine> recipe_lines(const Remedy& remedy, const std::string& step);

}  // namespace felloe::missing
