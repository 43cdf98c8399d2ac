// A copy of the running felloe in the cache, named by its digest. Jobs, compilers' wrappers and
// containers all start that copy, so an upgrade changes nothing for a run that is under way.
// Windows keeps a running program from being replaced, so there no copy is made.
#pragma once

#include "base/format.hpp"

namespace felloe::store {

struct OwnProgram {
  fs::path file;
  std::string digest;
};

// The first call makes the copy if there is none. It is held until this process ends.
const OwnProgram& own_program();

// The folder of the felloe that the user started.
fs::path installed_folder();

}  // namespace felloe::store
