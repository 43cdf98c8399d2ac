#include "wrapper/used_paths.hpp"

#include <set>

#include "base/file.hpp"

namespace felloe::wrapper {

fs::path used_paths_file(const fs::path& work_folder) {
  return work_folder / "used";
}

std::string used_paths_text(const std::vector<UsedPath>& paths) {
  std::string text;
  for (UsedPath used : paths) {
    // A line cannot hold a line break, so a folder above such a name stands for it.
    while (contains(used.path.string(), "\n")) used = {Use::input, used.path.parent_path()};
    text += fmt::format("{} {}\n", static_cast<char>(used.use), used.path.string());
  }
  return text;
}

std::vector<UsedPath> parse_used_paths(std::string_view text) {
  std::vector<UsedPath> paths;
  std::set<std::string> seen;
  for (const std::string& line : split(text, "\n")) {
    if (line.size() < 3 || line[2] != '/' || !seen.insert(line).second) continue;
    paths.push_back({static_cast<Use>(line[0]), fs::path(line.substr(2)).lexically_normal()});
  }
  return paths;
}

std::vector<UsedPath> read_used_paths(const fs::path& work_folder) {
  const fs::path file = used_paths_file(work_folder);
  if (!fs::exists(file)) return {};
  return parse_used_paths(read_file(file));
}

}  // namespace felloe::wrapper
