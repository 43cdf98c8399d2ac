#include "base/running_program.hpp"

namespace felloe {

const bool running_program_can_be_replaced = true;

fs::path running_program() {
  return "/proc/self/exe";
}

}  // namespace felloe
