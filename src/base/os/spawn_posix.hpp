// Starting a program, for the *_posix.cpp files alone.
#pragma once

#include <sys/types.h>

#include <optional>

#include "base/process.hpp"

namespace felloe {

struct SpawnOptions {
  int in = -1;   // -1: no input
  int out = -1;  // -1: this process's
  int err = -1;
  bool own_group = false;  // away from the terminal's signals
};

// The list that exec takes. It points into `strings`.
std::vector<char*> pointers_to(Strings& strings);

// Throws where the process is gone.
pid_t parent_of(pid_t process);

pid_t spawn(const Command& command, const SpawnOptions& options);
// With `wait` false, nothing while the program still runs.
std::optional<Exit> reap(pid_t process, bool wait);

}  // namespace felloe
