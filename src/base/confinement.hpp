// Running a program so that it can write only to some folders. It guards against accidents, such as
// a script that takes the machine for a container, and not against a hostile program.
#pragma once

#include <vector>

#include "base/fields.hpp"
#include "base/named_enum.hpp"
#include "base/text.hpp"

namespace felloe {

// Landlock can only refuse a write. A mount namespace can also put other folders in a path's place.
enum class Confinement { none, landlock, mounts };
constexpr auto names_of(Confinement) {
  return enum_names("none", "landlock", "mounts");
}

// The best that the kernel allows this process, found by trying.
Confinement available_confinement();

struct Confines {
  Confinement kind = Confinement::none;
  std::vector<fs::path> writable;

  // With mounts, each of `replaced` gives way to the folder of the same path below `own_root`. The
  // machine's entries of it show through, read-only, unless the own folder has one of that name.
  fs::path own_root;
  std::vector<fs::path> replaced;
  std::vector<fs::path> readable;  // these show through in any case
};
FELLOE_FIELDS(Confines, kind, writable, own_root, replaced, readable)

// Whether this file below `own_root` exists only for one of the machine's to be mounted on.
bool is_mount_point(const fs::path& path);

// Confines this process, which must have one thread, and all that it starts.
void confine_process(const Confines& confines);

// Replaces this process with a program, which is looked up in PATH.
[[noreturn]] void become(Strings arguments);

int own_process_id();
// Kills the processes through which `ancestor` started this one. Returns false, and kills none,
// where it did not start this one.
bool kill_callers_below(int ancestor);

}  // namespace felloe
