#include "base/running_program.hpp"
#include "base/system.hpp"

namespace felloe {

// Windows does not let a running program be written or removed.
const bool running_program_can_be_replaced = false;

fs::path running_program() {
  return own_executable();
}

}  // namespace felloe
