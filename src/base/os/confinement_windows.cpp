#include <process.h>

#include "base/confinement.hpp"
#include "base/error.hpp"

namespace felloe {

Confinement available_confinement() {
  return Confinement::none;
}

bool is_mount_point(const fs::path&) {
  return false;
}

void confine_process(const Confines&) {
  fail("commands cannot be confined on Windows");
}

void become(Strings arguments) {
  fail("cannot run {} in place of felloe on Windows", arguments.at(0));
}

int own_process_id() {
  return _getpid();
}

bool kill_callers_below(int) {
  return false;
}

}  // namespace felloe
