#include "environment/modules.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "environment/shell.hpp"
#include "environment/variables.hpp"
#include "store/cache.hpp"

namespace felloe::environment {
namespace {

std::string loading_script(const fs::path& lmod, const Request& request) {
  const recipe::Environment& wanted = request.settings.environment;
  // What the user's shell has loaded is no part of the recipe.
  std::string script = fmt::format(". {}\nmodule -q purge\n", shell_quote(lmod.string()));
  // Each `module use` puts its folder in front, so the first must come last.
  for (auto entry = wanted.module_path.rbegin(); entry != wanted.module_path.rend(); ++entry) {
    const fs::path folder = request.recipe_folder / replace_all(*entry, "{recipe}", ".");
    script += fmt::format("module use {} &&\n", shell_quote(folder.lexically_normal().string()));
  }
  for (const std::string& module : split_words(join(wanted.modules, " ")))
    script += fmt::format("module load {} &&\n", shell_quote(module));
  return script + "true";
}

}  // namespace

std::optional<fs::path> find_lmod() {
  const fs::path command = variable("LMOD_CMD").value_or("");
  for (const fs::path& folder :
       {fs::path(variable("LMOD_PKG").value_or("")), command.parent_path().parent_path(),
        fs::path(variable("MODULESHOME").value_or("")), fs::path("/usr/share/lmod/lmod"),
        fs::path("/opt/apps/lmod/lmod")}) {
    if (folder.is_absolute() && fs::exists(folder / "init/bash")) return folder / "init/bash";
  }
  return std::nullopt;
}

Description ModulesEnvironment::describe(const Settings& settings) {
  const Strings& modules = settings.environment.modules;
  if (modules.empty()) return {};
  return {.actions = {"$ module load " + join(modules, " ")}};
}

Variables ModulesEnvironment::inherit() const {
  const auto lmod = find_lmod();
  if (!lmod) throw Error("Lmod was not found", "install it, or set LMOD_PKG to its folder");
  Variables before = HostEnvironment::inherit();
  before.merge(passed_variables({"MODULEPATH", "MODULEPATH_ROOT", "MODULERCFILE", "LMOD_*",
                                 "_ModuleTable*", "LOADEDMODULES", "_LMFILES_", "__LMOD_*"}));
  log_stage("loading modules");
  return source_script(loading_script(*lmod, request()), before, settings().environment.secrets,
                       request().work, request().work,
                       "loading " + join(settings().environment.modules, ", "));
}

std::vector<fs::path> ModulesEnvironment::site_folders(const std::vector<fs::path>& linked) const {
  if (settings().target.is_portable()) return {};
  std::vector<fs::path> folders = linked;
  for (const fs::path& folder : library_folders_of(variables())) folders.push_back(folder);
  // EasyBuild names the root of each loaded module, and some stacks stand on Nix.
  for (const auto& [name, value] : variables()) {
    if (name.starts_with("EBROOT")) folders.emplace_back(value);
  }
  folders.emplace_back("/nix/store");
  std::erase_if(folders, [&](const fs::path& folder) {
    return is_inside(folder, cache_root()) || is_inside(folder, request().work);
  });
  return folders;
}

}  // namespace felloe::environment
