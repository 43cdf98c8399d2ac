#include <unistd.h>

#include <algorithm>

#include "base/file.hpp"
#include "base/sizes.hpp"
#include "base/text.hpp"

namespace felloe {
namespace {

// A container, a systemd unit or a Slurm job may set a limit on any group above this process.
std::uint64_t within_limits(std::uint64_t memory, const fs::path& top, const std::string& group,
                            const char* file_name) {
  for (fs::path folder = group;; folder = folder.parent_path()) {
    const fs::path file = top / folder.relative_path() / file_name;
    if (access(file.c_str(), R_OK) == 0)
      memory = std::min(memory, parse_number(trim(read_file(file))).value_or(memory));
    if (!folder.has_relative_path()) return memory;
  }
}

}  // namespace

std::uint64_t usable_memory() {
  auto memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) *
                static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  if (access("/proc/self/cgroup", R_OK) != 0) return memory;
  // A line is "ID:CONTROLLERS:GROUP". Version 2 of control groups names no controller.
  for (const std::string& line : split_lines(read_file("/proc/self/cgroup"))) {
    const Strings fields = split(line, ":");
    if (fields.size() != 3) continue;
    if (fields[1].empty()) {
      memory = within_limits(memory, "/sys/fs/cgroup", fields[2], "memory.max");
    } else if (has(split(fields[1], ","), "memory")) {
      memory = within_limits(memory, "/sys/fs/cgroup/memory", fields[2], "memory.limit_in_bytes");
    }
  }
  return memory;
}

}  // namespace felloe
