#include "base/error.hpp"
#include "base/log.hpp"
#include "store/cache.hpp"
#include "store/sharing.hpp"
#include "tools/network.hpp"
#include "tools/venv.hpp"

namespace felloe::tools {

const char* const venv_programs_folder = "bin";
const char* const system_python_name = "python3";

Venv::Venv(Provisioner& provisioner, fs::path uv, const fs::path& base_python, fs::path folder,
           Variables variables)
    : provisioner_(provisioner),
      installer_(std::move(uv)),
      folder_(std::move(folder)),
      variables_(std::move(variables)) {
  const fs::path cache = store::personal_entry("downloads", "uv");
  provisioner_.leases().hold(cache);
  if (const auto home = variable("HOME")) variables_["HOME"] = *home;
  variables_.merge(installer_variables());
  variables_.merge(pip_settings_for_uv());
  variables_["UV_CACHE_DIR"] = cache;
  variables_["UV_PYTHON_DOWNLOADS"] = "never";
  variables_["UV_NO_PROGRESS"] = "1";
  if (provisioner_.offline()) variables_["UV_OFFLINE"] = "1";
  remove_tree(folder_);
  run_checked({{installer_, "venv", "--quiet", "--no-project", "--python", base_python, folder_},
               variables_,
               "/"},
              "making a virtual environment: uv");
}

std::string_view Venv::installer_name() {
  return "uv";
}

fs::path Venv::python() const {
  return folder_ / "bin/python";
}

Command Venv::pip(const std::string& verb, const Strings& arguments) const {
  // From the root folder, so that no project's uv settings apply.
  Command command{{installer_, "pip", verb, "--python", python()}, variables_, "/"};
  if (pip_uses_no_index()) command.arguments.emplace_back("--no-index");
  extend(command.arguments, arguments);
  return command;
}

Strings Venv::solve(const Strings& requirements) const {
  const fs::path wanted = folder_ / "wanted.in";
  const fs::path chosen = folder_ / (unique_name() + ".txt");
  write_file(wanted, join(requirements, "\n"));
  Strings arguments{"--quiet", "--generate-hashes", "--no-header", "--no-annotate", "-o", chosen,
                    wanted};
  if (provisioner_.pins().sources().refresh) arguments.emplace_back("--refresh");
  run_checked(pip("compile", arguments),
              fmt::format("choosing versions of {}: uv", join(requirements, ", ")));
  Strings pins;
  for (const std::string& line : split_lines(replace_all(read_file(chosen), "\\\n", ""))) {
    if (!trim(line).empty()) pins.push_back(join(split_words(line), " "));
  }
  return pins;
}

}  // namespace felloe::tools
