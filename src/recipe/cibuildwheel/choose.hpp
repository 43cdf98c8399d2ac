// How cibuildwheel behaves on each system. The other files of this folder only read these rules.
#pragma once

#include "base/text.hpp"
#include "model/interpreter.hpp"
#include "model/target.hpp"

namespace felloe::recipe::cibuildwheel {

// The first part of the platform in an identifier such as "cp312-manylinux_x86_64".
enum class Family { manylinux, musllinux, win, macosx };
constexpr auto names_of(Family) {
  return enum_names("manylinux", "musllinux", "win", "macosx");
}

struct Architecture {
  Arch arch = Arch::x86_64;
  bool is_universal = false;  // as in Target

  bool operator==(const Architecture&) const = default;
};

struct System {
  Os os;
  std::string name;  // as in CIBW_PLATFORM and [tool.cibuildwheel.linux]
  std::vector<Family> families;
  // cibuildwheel builds in containers there, so images and auditwheel's variables have a meaning.
  bool uses_containers = false;
  bool hooks_change_system = false;  // they are written for a machine that is thrown away
  // The repair tool takes several values in one argument, between semicolons.
  bool repair_takes_lists = false;
  bool paths_have_backslashes = false;
  // What each word of the option `archs` stands for.
  std::map<std::string, std::vector<Architecture>> architectures;
};

const System& system_of(Os os);
const System& system_of(Family family);
Family family_of(const Target& target);

// "manylinux_x86_64", "win32"
std::string platform_name(Family family, Architecture architecture);

// The platform tag of a system that has no images. `deployment_target` is what the settings give
// MACOSX_DEPLOYMENT_TARGET, if anything.
std::string plain_tag(Family family, Architecture architecture, const Interpreter& python,
                      const std::string& deployment_target);

}  // namespace felloe::recipe::cibuildwheel
