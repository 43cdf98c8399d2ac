// cibuildwheel's builds, and those that its options select.
#pragma once

#include "model/interpreter.hpp"
#include "recipe/cibuildwheel/choose.hpp"
#include "recipe/cibuildwheel/options.hpp"

namespace felloe::recipe::cibuildwheel {

struct Identifier {
  std::string python;  // "cp312", "pp311"
  Family family = Family::manylinux;
  Arch arch = Arch::x86_64;

  const System& system() const { return system_of(family); }
  std::string platform() const { return platform_name(family, arch); }
  std::string text() const { return python + "-" + platform(); }
  bool operator==(const Identifier&) const = default;
};

// Those of `archs` on a system.
std::vector<Arch> selected_architectures(const Options& options, const System& system);

// The CPythons that `build` spells out, as "cp316-*" does and "cp3*" does not.
std::set<Interpreter> named_pythons(const Options& options, const System& system);

// All of these architectures that the project's Pythons and `enable` allow.
std::vector<Identifier> offered_identifiers(const Options& options, const System& system,
                                            const std::vector<Arch>& architectures,
                                            const std::string& requires_python);

// Whether `build` has it, and `skip` has not.
bool is_selected(const Options& options, const Identifier& identifier);

}  // namespace felloe::recipe::cibuildwheel
