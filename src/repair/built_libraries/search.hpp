// Where a build's own libraries are looked for.
#pragma once

#include "model/target.hpp"

namespace felloe::repair {

enum class BuiltSearch {
  // The linker reads the library itself, so its folders and the run paths show which one is meant.
  linker_folders,
  // The linker reads only an import library, and the library itself may lie anywhere.
  whole_build,
};

BuiltSearch built_search(Os os);

}  // namespace felloe::repair
