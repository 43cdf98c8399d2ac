#include "linkage/paths.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace felloe::linkage {

bool is_glob(const std::string& text) {
  return text.find_first_of("*?[") != std::string::npos;
}

std::vector<fs::path> children_of(const fs::path& folder) {
  std::error_code absent;
  std::vector<fs::path> paths;
  for (const auto& entry : fs::directory_iterator(folder, absent)) paths.push_back(entry.path());
  std::ranges::sort(paths);
  return paths;
}

std::vector<fs::path> matching_paths(const fs::path& pattern) {
  std::error_code absent;
  if (fs::exists(pattern, absent)) return {pattern};
  if (!is_glob(pattern)) return {};
  std::vector<fs::path> matches;
  for (const fs::path& folder : matching_paths(pattern.parent_path())) {
    for (const fs::path& child : children_of(folder)) {
      if (glob_match(pattern.filename().string(), child.filename().string())) {
        matches.push_back(child);
      }
    }
  }
  return matches;
}

}  // namespace felloe::linkage
