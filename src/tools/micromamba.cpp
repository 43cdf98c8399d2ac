#include "tools/micromamba.hpp"

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "store/cache.hpp"
#include "store/own_program.hpp"
#include "tools/network.hpp"
#include "tools/pip.hpp"

namespace felloe::tools {
namespace {

bool succeeds(const Strings& arguments) {
  return run_process({arguments}, [](std::string_view) {}).ok();
}

// A Python that can install packages, and the start of the command with which it does.
std::pair<std::string, Strings> find_installer(const fs::path& scratch) {
  const auto uv = find_program("uv");
  // The first is there when pip installed felloe into a virtual environment.
  for (const std::string& name : {(store::installed_folder() / "python3").string(),
                                  std::string("python3"), std::string("/usr/bin/python3")}) {
    const auto found = find_program(name);
    if (!found || !succeeds({*found, "-c", "import sys; sys.exit(sys.version_info < (3, 8))"}))
      continue;
    const std::string python = *found;
    if (succeeds({python, "-m", "pip", "--version"}))
      return {python, {python, "-m", "pip", "install"}};
    if (uv) return {python, {*uv, "pip", "install", "--python", python}};
    if (succeeds({python, "-m", "venv", scratch / "venv"})) {
      return {python, {scratch / "venv/bin/python", "-m", "pip", "install"}};
    }
  }
  throw Error("there is no micromamba, and no Python with pip, venv or uv to obtain one",
              "install micromamba, or python3-venv");
}

void obtain(const fs::path& prefix) {
  log_stage("obtaining micromamba");
  const TempDir scratch(prefix);
  const auto installer = find_installer(scratch.path());
  Variables variables = installer_variables();
  add_variables_for_uv(users_pip(), variables);
  Strings install = installer.second;
  extend(install, {"--no-cache-dir", "--only-binary", ":all:", "--target", scratch.path() / "site",
                   "py-rattler"});
  if (!with_retries("installing py-rattler", [&] {
        return run_logged({install, variables}).ok();
      })) {
    throw Error("cannot install py-rattler, which obtains micromamba",
                "install micromamba yourself");
  }
  variables["PYTHONPATH"] = scratch.path() / "site";
  const fs::path script = scratch.path() / "obtain_micromamba.py";
  write_file(script, embedded_file("python/obtain_micromamba.py"));
  const Command command{{installer.first, script, prefix / "env", scratch.path() / "packages"},
                        variables};
  if (!with_retries("obtaining micromamba", [&] { return run_logged(command).ok(); })) {
    throw Error("cannot obtain micromamba from its channel",
                "set FELLOE_CONDA_CHANNEL to a mirror of conda-forge, or install micromamba");
  }
}

}  // namespace

std::string conda_channel() {
  return variable("FELLOE_CONDA_CHANNEL").value_or("conda-forge");
}

std::string conda_subdir(const std::string& architecture) {
  return architecture == "x86_64" ? "linux-64" : "linux-" + architecture;
}

fs::path find_micromamba(store::Leases& leases, bool offline) {
  if (const auto found = find_program("micromamba")) return *found;
  const auto named = find_program(variable("MAMBA_EXE").value_or(""));
  if (named && named->filename() == "micromamba") return *named;
  return leases.ensure(cache_entry("prefixes", "micromamba"), [&](const fs::path& prefix) {
    if (offline) throw Error("there is no micromamba", "build once without --offline");
    obtain(prefix);
  }) / "env/bin/micromamba";
}

}  // namespace felloe::tools
