#include "base/os/api_windows.hpp"
#include "base/sizes.hpp"

namespace felloe {

std::uint64_t usable_memory() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  GlobalMemoryStatusEx(&status);
  return status.ullTotalPhys;
}

}  // namespace felloe
