#include <algorithm>

#include "repair/repair.hpp"

namespace felloe::repair {
namespace {

std::string describe(const Supplied& item) {
  const std::string size = format_size(item.size);
  switch (item.way) {
    case Supplied::Way::bundled:
      return fmt::format("bundled {} ({}) from {} as {}", item.name, size, item.source,
                         item.member);
    case Supplied::Way::included:
      return fmt::format("included {} ({}) from {}", item.member, size, item.source);
    case Supplied::Way::from_wheel:
      return fmt::format("left {} ({}) to the distribution {}", item.name, size, item.source);
    case Supplied::Way::driver:
      return fmt::format("left {} to the driver", item.name);
    case Supplied::Way::site:
      return fmt::format("left {} ({}) at {}", item.name, size, item.source);
    case Supplied::Way::excluded:
      break;
  }
  return fmt::format("excluded {}", item.name);
}

}  // namespace

std::string render(const RepairResult& result) {
  constexpr std::size_t most_data_files = 10;
  std::string text;
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::size_t data_files = 0;
  for (const Supplied& item : result.supplied) {
    if (!item.member.empty()) {
      ++files;
      bytes += item.size;
    }
    const bool data = item.way == Supplied::Way::included && !contains(item.name, ".so") &&
                      !contains(item.name, ".dylib") && !contains(to_lower(item.name), ".dll");
    if (!data || ++data_files <= most_data_files) text += describe(item) + "\n";
  }
  if (data_files > most_data_files) {
    text += fmt::format("included {} more\n", count_of(data_files - most_data_files, "data file"));
  }
  if (files > 1)
    text += fmt::format("added {}, {} in all\n", count_of(files, "file"), format_size(bytes));
  if (!result.gpu_targets.empty()) text += "GPU code for " + join(result.gpu_targets, ", ") + "\n";
  for (const std::string& warning : result.warnings) text += "warning: " + warning + "\n";
  return text;
}

}  // namespace felloe::repair
