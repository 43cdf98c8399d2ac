#include "jobs/stale_outputs.hpp"

#include "base/glob.hpp"

namespace felloe::jobs {

namespace {

// Removing CMake's whole cache would make it remove the objects too, so only the entries about
// Python are taken out.
void make_cmake_forget_python(const fs::path& build_folder) {
  const fs::path cache = build_folder / "CMakeCache.txt";
  if (!fs::exists(cache)) return;
  std::string kept;
  for (const std::string& line : split_lines(read_file(cache))) {
    const bool is_about_python = contains(to_lower(line), "python") && !line.starts_with("CMAKE_");
    if (!is_about_python && !line.starts_with("//")) kept += line + "\n";
  }
  write_file(cache, kept);
  // scikit-build-core would see the other Python in this file, and empty the folder.
  remove_tree(build_folder / ".skbuild-info.json");
}

}  // namespace

void remove_stale_outputs(const Workspace& workspace, const Interpreter& python) {
  // build/bdist.* shows that setuptools ran here, so build/lib is its output and can go.
  if (!find_matches(workspace.project(), "build/bdist.*").empty())
    remove_tree(workspace.project() / "build/lib");
  for (const char* pattern : {"build/lib.*", "build/bdist.*"}) {
    for (const std::string& match : find_matches(workspace.project(), pattern))
      remove_tree(workspace.project() / match);
  }

  const fs::path last_python = workspace.folder() / "python";
  if (!fs::exists(last_python) || read_file(last_python) != python.name())
    make_cmake_forget_python(workspace.folder() / "build");
  write_file(last_python, python.name());
}

}  // namespace felloe::jobs
