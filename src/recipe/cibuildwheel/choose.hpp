// How cibuildwheel behaves on each system. The other files of this folder only read these rules.
#pragma once

#include "base/text.hpp"
#include "model/target.hpp"

namespace felloe::recipe::cibuildwheel {

// The first part of the platform in an identifier such as "cp312-manylinux_x86_64".
enum class Family { manylinux, musllinux, win };
constexpr auto names_of(Family) {
  return enum_names("manylinux", "musllinux", "win");
}

struct System {
  Os os;
  std::string name;  // as in CIBW_PLATFORM and [tool.cibuildwheel.linux]
  std::vector<Family> families;
  // cibuildwheel builds in containers there, so images and auditwheel's variables have a meaning,
  // and hooks may change the system.
  bool uses_containers = false;
  // The repair tool takes several values in one argument, between semicolons.
  bool repair_takes_lists = false;
  bool paths_have_backslashes = false;
  // What each word of the option `archs` stands for.
  std::map<std::string, std::vector<Arch>> architectures;
};

const System& system_of(Os os);
const System& system_of(Family family);
Family family_of(const Target& target);

// "manylinux_x86_64", "win32"
std::string platform_name(Family family, Arch arch);

}  // namespace felloe::recipe::cibuildwheel
