#include "base/glob.hpp"

#include <set>

namespace felloe {
namespace {

// `**` crosses folders and `*` does not. Links to folders are followed only where they are named,
// as Bazel's are.
void match_parts(const fs::path& folder, const fs::path& relative, const Strings& parts,
                 std::size_t next, std::set<std::string>& found) {
  std::error_code missing;
  if (next == parts.size()) {
    if (fs::exists(folder / relative, missing))
      found.insert(relative.lexically_normal().generic_string());
    return;
  }
  const std::string& part = parts[next];
  if (part.find_first_of("*?[") == std::string::npos)
    return match_parts(folder, part.empty() ? relative : relative / part, parts, next + 1, found);
  if (part == "**") match_parts(folder, relative, parts, next + 1, found);
  if (part == "**" && next + 1 == parts.size()) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / relative, missing)) {
    const std::string name = entry.path().filename();
    if (name == ".git") continue;
    if (part == "**" && entry.is_directory() && !entry.is_symlink())
      match_parts(folder, relative / name, parts, next, found);
    if (part != "**" && glob_match(part, name))
      match_parts(folder, relative / name, parts, next + 1, found);
  }
}

}  // namespace

Strings find_matches(const fs::path& folder, const std::string& pattern) {
  std::set<std::string> found;
  match_parts(folder, {}, split(pattern, "/"), 0, found);
  return {found.begin(), found.end()};
}

}  // namespace felloe
