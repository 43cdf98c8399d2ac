#include "base/error.hpp"
#include "repair/built_libraries/search.hpp"

namespace felloe::repair {

BuiltSearch built_search(Os os) {
  switch (os) {
    case Os::linux:
    case Os::macos:
      return BuiltSearch::linker_folders;
    case Os::windows:
      return BuiltSearch::whole_build;
  }
  fail("{} has no search for built libraries", os);
}

}  // namespace felloe::repair
