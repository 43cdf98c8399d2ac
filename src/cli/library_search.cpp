#include "cli/library_search.hpp"

#include <algorithm>

#include "base/process.hpp"
#include "base/system.hpp"
#include "tools/venv.hpp"

namespace felloe::cli {
namespace {

void add_folders(std::vector<fs::path>& folders, const std::optional<std::string>& list) {
  // To the loader an empty entry is the current folder.
  for (const std::string& entry : split(replace_all(list.value_or(""), ";", ":"), ":")) {
    folders.push_back(fs::absolute(entry.empty() ? "." : entry));
  }
}

}  // namespace

void LibrarySearch::add_options(std::vector<Option>& options, bool wheels) {
  options.push_back({"--ldpaths", &ldpaths_, "DIR:DIR",
                     "Search these in place of LD_LIBRARY_PATH and the system's folders"});
  options.push_back({"--sysroot", &sysroot, "DIR", "The root folder of the system to search"});
  if (!wheels) return;
  options.push_back(
      {"-e,--exclude", &exclude, "GLOB", "Leave libraries of this name or path alone"});
  options.push_back({"--from-wheel", &from_wheels, "DIST",
                     "A distribution that supplies libraries: a name, NAME=FOLDER or a wheel"});
  options.push_back({"--site-packages", &site_packages_, "DIR", "Look for distributions here"});
  options.push_back({"--ignore", &ignore, "GLOB", "Take these members as data, not as binaries"});
}

std::vector<fs::path> LibrarySearch::library_path() const {
  std::vector<fs::path> folders;
  add_folders(folders, variable("AUDITWHEEL_LD_LIBRARY_PATH"));
  if (!ldpaths_) add_folders(folders, variable("LD_LIBRARY_PATH"));
  return folders;
}

std::optional<std::vector<fs::path>> LibrarySearch::system_path() const {
  if (!ldpaths_) return std::nullopt;
  std::vector<fs::path> folders;
  add_folders(folders, ldpaths_);
  return folders;
}

std::vector<fs::path> LibrarySearch::site_packages() const {
  std::vector<fs::path> folders(site_packages_.begin(), site_packages_.end());
  const auto located = [](const std::string& source) {
    return source.ends_with(".whl") || (contains(source, "=") && contains(source, "/"));
  };
  if (std::ranges::all_of(from_wheels, located)) return folders;
  std::vector<std::optional<fs::path>> pythons;
  if (const auto active = variable("VIRTUAL_ENV")) {
    pythons.push_back(find_program("python", *active + "/" + tools::venv_programs_folder));
  }
  pythons.push_back(find_program(tools::system_python_name));
  for (const auto& python : pythons) {
    if (!python) continue;
    const Command command{
        {*python, "-X", "utf8", "-c", "import sys; print(*sys.path[1:], sep='\\n')"}};
    for (const std::string& line : split_lines(capture(command))) folders.emplace_back(line);
  }
  return folders;
}

}  // namespace felloe::cli
