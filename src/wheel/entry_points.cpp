#include "wheel/entry_points.hpp"

namespace felloe::wheel {

std::string entry_points_member(const Wheel& wheel) {
  return wheel.dist_info() + "/entry_points.txt";
}

std::vector<EntryPoint> entry_points(const Wheel& wheel) {
  const std::string member = entry_points_member(wheel);
  if (!wheel.find(member)) return {};
  std::vector<EntryPoint> entries;
  std::string group;
  for (const std::string& whole : split_lines(wheel.content(member).text())) {
    const std::string_view line = trim(whole);
    if (line.starts_with('#') || line.starts_with(';')) continue;
    if (line.starts_with('[') && line.ends_with(']')) {
      group = trim(line.substr(1, line.size() - 2));
    } else if (const auto halves = split_once(line, "="); halves && !group.empty()) {
      entries.push_back(
          {group, std::string(trim(halves->first)), std::string(trim(halves->second))});
    }
  }
  return entries;
}

}  // namespace felloe::wheel
