#include "base/running_program.hpp"
#include "base/system.hpp"

namespace felloe {

const char* const program_file_name = "felloe.exe";

// Windows does not let a running program be written or removed.
fs::path running_program() {
  return own_executable();
}

}  // namespace felloe
