#include "environment/container.hpp"

#include "base/child.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "base/named_secrets.hpp"
#include "environment/environment.hpp"
#include "environment/image.hpp"
#include "store/cache.hpp"
#include "store/own_program.hpp"
#include "store/sharing.hpp"
#include "tools/network.hpp"
#include "tools/pip.hpp"

namespace felloe::environment {
namespace {

using recipe::ContainerEngine;

// Removes the container when it goes out of scope.
class Removal {
 public:
  Removal(ContainerEngine engine, const std::string& name)
      : command_{{name_of(engine), "rm", "--force", name}} {
    if (engine == ContainerEngine::podman)
      command_.arguments.insert(command_.arguments.begin() + 2, "--time=0");
  }
  Removal(const Removal&) = delete;
  Removal& operator=(const Removal&) = delete;
  ~Removal() { run_to_the_end(command_); }

 private:
  Command command_;
};

// The user to run as, so that files written inside belong to the user outside. A rootless engine
// maps root to that user.
std::string inner_user(ContainerEngine engine) {
  if (engine == ContainerEngine::podman || user_and_group().starts_with("0:")) return "0:0";
  const std::string options =
      capture({{name_of(engine), "info", "--format", "{{.SecurityOptions}}"}});
  return contains(options, "rootless") ? "0:0" : user_and_group();
}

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
  pass_secrets_on(variables);
  return variables;
}

Strings mount_arguments(const recipe::Environment& wanted, const ContainerRun& run,
                        const Variables& variables) {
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

  Strings arguments;
  for (const auto& [path, writable] : mounts) {
    if (path == "/" || !fs::exists(path)) continue;
    if (contains(path.string(), ":"))
      fail("{} cannot be mounted in a container, as its path has a colon", path);
    arguments.push_back(fmt::format("--volume={0}:{0}{1}", path, writable ? "" : ":ro"));
  }
  for (const std::string& mount : wanted.mounts) {
    const auto parts = split_once(mount, ":");
    const fs::path outside =
        (run.recipe_folder / replace_all(parts ? parts->first : mount, "{recipe}", "."))
            .lexically_normal();
    if (!fs::exists(outside)) fail("environment.mounts: there is no {}", outside);
    arguments.push_back(fmt::format("--volume={}:{}", outside,
                                    parts ? std::string(parts->second) : outside.string()));
  }
  return arguments;
}

Strings device_arguments(const Settings& settings, ContainerEngine engine) {
  Strings arguments;
  for (const std::string& device : settings.environment.devices) {
    if (device != "gpu") {
      arguments.push_back("--device=" + device);
    } else if (settings.accelerator.kind == AcceleratorKind::rocm && fs::exists("/dev/kfd")) {
      extend(arguments, {"--device=/dev/kfd", "--device=/dev/dri"});
    } else if (fs::exists("/dev/nvidiactl")) {
      arguments.emplace_back(engine == ContainerEngine::podman ? "--device=nvidia.com/gpu=all"
                                                               : "--gpus=all");
    }
  }
  return arguments;
}

}  // namespace

Exit run_in_container(const Settings& settings, const ContainerRun& run) {
  const recipe::Environment& wanted = settings.environment;
  const ContainerEngine engine = find_engine(wanted);
  const std::string name = "felloe-" + unique_name();
  Command command{
      {name_of(engine), "run", "--rm", "--name=" + name, "--user=" + inner_user(engine),
       "--security-opt=label=disable", "--entrypoint=" + store::own_program().file.string(),
       "--env=FELLOE_CACHE_DIR=" + cache_root().string(),
       "--env=XDG_CACHE_HOME=" + store::personal_entry("downloads", "container").string()},
      current_variables()};
  const Variables variables = inner_variables(wanted);
  for (const auto& [variable_name, value] : variables) {
    command.arguments.push_back("--env=" + variable_name);  // the client passes the value on
    (*command.variables)[variable_name] = value;
  }
  extend(command.arguments, mount_arguments(wanted, run, variables));
  extend(command.arguments, device_arguments(settings, engine));
  if (!wanted.shm_size.empty()) command.arguments.push_back("--shm-size=" + wanted.shm_size);
  if (!wanted.network.empty()) {
    const bool overridden = wanted.network == "none" && run.needs_network;
    command.arguments.push_back("--network=" + (overridden ? "host" : wanted.network));
  }
  if (run.interactive) command.arguments.emplace_back(terminal_input() ? "-it" : "-i");
  extend(command.arguments, wanted.engine_args);
  command.arguments.push_back(run.image);
  extend(command.arguments, run.arguments);
  const Removal removal(engine, name);
  return run.interactive ? run_interactively(command) : run_logged(command);
}

}  // namespace felloe::environment
