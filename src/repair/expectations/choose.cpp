#include "repair/expectations/build_traces.hpp"

namespace felloe::repair {

BuildTraces build_traces(Os os, const wheel::Wheel& wheel, const std::string& member) {
  switch (os) {
    case Os::linux:
      return elf_build_traces(wheel, member);
    case Os::windows:
    case Os::macos:
      break;
  }
  return {};
}

}  // namespace felloe::repair
