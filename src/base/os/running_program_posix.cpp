#include "base/running_program.hpp"

namespace felloe {

const char* const program_file_name = "felloe";

fs::path running_program() {
  return "/proc/self/exe";
}

}  // namespace felloe
