// cibuildwheel's builds, and those that its options select.
#pragma once

#include "model/interpreter.hpp"
#include "recipe/cibuildwheel/choose.hpp"
#include "recipe/cibuildwheel/options.hpp"

namespace felloe::recipe::cibuildwheel {

struct Identifier {
  std::string python;  // "cp312", "pp311"
  Family family = Family::manylinux;
  Architecture architecture;

  const System& system() const { return system_of(family); }
  std::string platform() const { return platform_name(family, architecture); }
  std::string text() const { return python + "-" + platform(); }
  bool operator==(const Identifier&) const = default;
};

// Those of `archs` on a system.
std::vector<Architecture> selected_architectures(const Options& options, const System& system);

// All of these architectures that the project's Pythons and `enable` allow.
std::vector<Identifier> offered_identifiers(const Options& options, const System& system,
                                            const std::vector<Architecture>& architectures,
                                            const std::string& requires_python);

// Whether `build` has it, and `skip` has not.
bool is_selected(const Options& options, const Identifier& identifier);

}  // namespace felloe::recipe::cibuildwheel
