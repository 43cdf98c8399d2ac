#include "environment/container.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/named_secrets.hpp"
#include "environment/environment.hpp"
#include "store/cache.hpp"
#include "store/own_program.hpp"
#include "store/sharing.hpp"
#include "tools/network.hpp"
#include "tools/pip.hpp"

namespace felloe::environment {
namespace {

Variables inner_variables(const recipe::Environment& wanted) {
  // The user's pip.conf is not there, so what it says goes in variables.
  Variables variables = tools::variables_for_pip(tools::users_pip().settings);
  variables.merge(tools::network_variables());
  // An image may have no certificates of its own.
  Variables for_uv = variables;
  tools::add_variables_for_uv(tools::users_pip(), for_uv);
  variables.insert(for_uv.extract("SSL_CERT_FILE"));
  for (const Strings& names : {wanted.pass, wanted.secrets, Strings{"CCACHE_*", "SLURM_*_GPUS"}}) {
    variables.merge(passed_variables(names));
  }
  variables["FELLOE_CACHE_DIR"] = cache_root();
  variables.emplace("XDG_CACHE_HOME", store::personal_entry("downloads", "container"));
  pass_secrets_on(variables);
  return variables;
}

// What felloe needs inside, each at its own path. A folder comes before what lies in it.
std::vector<Mount> own_mounts(const ContainerRun& run, const Variables& variables) {
  std::map<fs::path, bool> mounts{{store::own_program().file, false}};  // true: writable
  for (const fs::path& path : run.readable) mounts.emplace(path, false);
  for (const auto& [name, value] : variables) {
    if (!glob_match_any(
            {"*CERT*", "*CA_BUNDLE", "*CAINFO", "NETRC", "UV_FIND_LINKS", "*_CONFIG_FILE"}, name))
      continue;
    for (const std::string& path : split(value, ",")) {
      if (path.starts_with('/') && !path.starts_with("/dev/")) mounts.emplace(path, false);
    }
  }
  for (const Strings& paths : {tools::users_pip().local_sources, tools::users_pip().files}) {
    for (const std::string& path : paths) mounts.emplace(path, false);
  }
  for (const fs::path& path : run.writable) mounts[path] = true;
  mounts[cache_root()] = true;
  if (const auto own = variable("CCACHE_DIR")) mounts[fs::absolute(*own)] = true;

  std::vector<Mount> present;
  for (const auto& [path, writable] : mounts) {
    if (path != "/" && fs::exists(path)) present.push_back({path, path, writable ? "" : "ro"});
  }
  return present;
}

std::optional<AcceleratorKind> present_gpu(const Settings& settings) {
  if (settings.accelerator.kind == AcceleratorKind::rocm && fs::exists("/dev/kfd"))
    return AcceleratorKind::rocm;
  if (fs::exists("/dev/nvidiactl")) return AcceleratorKind::cuda;
  return std::nullopt;
}

}  // namespace

std::vector<Mount> recipe_mounts(const recipe::Environment& wanted, const fs::path& recipe_folder) {
  std::vector<Mount> mounts;
  for (const std::string& text : wanted.mounts) {
    Strings parts = split(text, ":");
    parts.resize(3);
    const fs::path outside =
        (recipe_folder / replace_all(parts[0], "{recipe}", ".")).lexically_normal();
    if (!fs::exists(outside)) fail("environment.mounts: there is no {}", outside);
    mounts.push_back({outside, parts[1].empty() ? outside : fs::path(parts[1]), parts[2]});
  }
  return mounts;
}

Container container_for(const Settings& settings, const ContainerRun& run) {
  const recipe::Environment& wanted = settings.environment;
  Container container{
      .image = run.image,
      .layer = run.layer,
      .program = store::own_program().file,
      .arguments = run.arguments,
      .variables = inner_variables(wanted),
      .devices = wanted.devices,
      .shm_size = wanted.shm_size,
      .network = wanted.network == "none" && run.needs_network ? "host" : wanted.network,
      .interactive = run.interactive,
      .engine_arguments = wanted.engine_args};
  for (const std::vector<Mount>& mounts :
       {own_mounts(run, container.variables), run.mounts, recipe_mounts(wanted, run.recipe_folder)})
    container.mounts.insert(container.mounts.end(), mounts.begin(), mounts.end());
  if (std::erase(container.devices, "gpu") > 0) container.gpu = present_gpu(settings);
  return container;
}

}  // namespace felloe::environment
