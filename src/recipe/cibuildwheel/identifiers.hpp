// cibuildwheel's builds, and those that its options select.
#pragma once

#include "recipe/cibuildwheel/options.hpp"

namespace felloe::recipe::cibuildwheel {

struct Identifier {
  std::string python;        // "cp312", "pp311"
  std::string family;        // "manylinux", "musllinux" or "win"
  std::string architecture;  // as Linux names it

  std::string system() const { return family == "win" ? "windows" : "linux"; }
  std::string platform() const;  // "manylinux_x86_64", "win32"
  std::string text() const { return python + "-" + platform(); }
  bool operator==(const Identifier&) const = default;
};

// Those of `archs` on a system.
Strings selected_architectures(const Options& options, const std::string& system);

// All of these architectures that the project's Pythons and `enable` allow.
std::vector<Identifier> offered_identifiers(const Options& options, const std::string& system,
                                            const Strings& architectures,
                                            const std::string& requires_python);

// Whether `build` has it, and `skip` has not.
bool is_selected(const Options& options, const Identifier& identifier);

}  // namespace felloe::recipe::cibuildwheel
