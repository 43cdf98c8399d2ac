#include "jobs/repair_command.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/glob.hpp"
#include "environment/stand_ins.hpp"

namespace felloe::jobs {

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
  environment::add_auditwheel(request.work, folders, search.hermetic, environment.variables());
  environment.variables().emplace("AUDITWHEEL_PLAT", request.settings.target.tag());

  environment.run(commands, "repair.command", request.project);
  if (find_matches(request.work / "output", "*.whl").empty()) {
    throw Error("repair.command left no wheel",
                "it must put one into {output}, which cibuildwheel calls {dest_dir}");
  }
}

}  // namespace felloe::jobs
