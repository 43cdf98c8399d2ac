#include "jobs/repair_command.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/glob.hpp"
#include "environment/stand_ins.hpp"

namespace felloe::jobs {
namespace {

// A conda library that holds its prefix's path, or uses libstdc++, has to be adapted as it is
// bundled. Only the finish job can do that.
Strings libraries_to_adapt(const fs::path& packages) {
  Strings names;
  if (packages.empty()) return names;
  for (const std::string& name : find_matches(packages / "lib", "lib*.so*")) {
    const fs::path file = packages / "lib" / name;
    if (!fs::is_regular_file(file)) continue;
    const MappedFile library(file);
    // The folder's own name is the same whichever links lead to the cache.
    if (contains(library.view().text(), packages.filename().string()) ||
        contains(library.view().text(), "GLIBCXX_"))
      names.push_back(name);
  }
  return names;
}

}  // namespace

void run_repair_command(const Strings& commands, const fs::path& wheel,
                        const std::vector<fs::path>& linked,
                        environment::Environment& environment) {
  const environment::Request& request = environment.request();
  const fs::path unrepaired = request.work / "tmp/unrepaired" / wheel.filename();
  copy_file_atomically(wheel, unrepaired);
  remove_tree(wheel);
  environment.name_path("wheel", unrepaired);

  const environment::LibrarySearch search = environment.library_search();
  std::vector<fs::path> folders = linked;
  folders.insert(folders.end(), search.folders.begin(), search.folders.end());
  // A toolkit's stubs of the driver must never be bundled.
  std::erase_if(folders, [](const fs::path& folder) { return folder.filename() == "stubs"; });
  environment::add_auditwheel(
      request.work,
      {folders, search.hermetic,
       libraries_to_adapt(environment.toolchains().installation().packages)},
      environment.variables());
  environment.variables().emplace("AUDITWHEEL_PLAT", request.settings.target.tag());

  environment.run(commands, "repair.command", request.project);
  if (find_matches(request.work / "output", "*.whl").empty()) {
    throw Error("repair.command left no wheel",
                "it must put one into {output}, which cibuildwheel calls {dest_dir}");
  }
}

}  // namespace felloe::jobs
