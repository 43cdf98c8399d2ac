#include "base/file_status.hpp"

namespace felloe {

std::string FileStatus::signature() const {
  return fmt::format("{}.{}.{}.{}", size, number, modified, changed);
}

}  // namespace felloe
