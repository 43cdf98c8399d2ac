#include "jobs/backend.hpp"

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "jobs/bytecode.hpp"

namespace felloe::jobs {

namespace {

tools::Venv make_venv(const environment::Environment& environment, const Observer& observer) {
  const fs::path python = environment.python();
  observer.watch(python);
  log_stage("installing the build requirements");
  return environment.make_venv(python, environment.request().work / "venv");
}

}  // namespace

Backend::Backend(const Setup& setup, const recipe::Compile& build,
                 environment::Environment& environment, const Resources& resources)
    : build_(build),
      environment_(environment),
      resources_(resources),
      observer_(setup, resources),
      system_(recipe::read_build_system(resources.workspace.project())),
      venv_(make_venv(environment, observer_)),
      requirements_(venv_, setup, resources) {
  venv_.activate(environment.variables());
  Strings required = system_.required;
  extend(required, requirement_lines(build_.required, environment, resources));
  // A project with its own command seldom declares `wheel`, and most often needs it.
  if (!build_.command.empty() && system_.backend.ends_with("__legacy__"))
    required.emplace_back("wheel");
  const bool has_commands =
      !build_.before.empty() || !build_.command.empty() || !build_.after.empty();
  if (has_commands || resources.placement.shell) venv_.add_pip();
  install(required);
  environment.describe_target_python();
}

void Backend::install(const Strings& more) {
  const std::size_t before = installed_.size();
  for (const std::string& requirement : more) {
    if (!has(installed_, requirement)) installed_.push_back(requirement);
  }
  if (installed_.size() == before) return;
  requirements_.install_pinned(environment_.pin_target(), installed_);
  restore_bytecode(site_packages(), resources_);
  environment_.adapt_requirements(venv_);
}

void Backend::install_further_requirements() {
  log_stage("asking the backend for its requirements");
  install(call("get_requires_for_build_wheel", {}));
}

void Backend::build_wheel(const fs::path& output) {
  log_stage("building the wheel");
  call("build_wheel", output);
}

fs::path Backend::build_sdist(const fs::path& output) {
  log_stage("building the sdist");
  install(call("get_requires_for_build_sdist", {}));
  return output / call("build_sdist", output).at(0);
}

Strings Backend::call(const std::string& hook, const fs::path& output) {
  const fs::path folder = resources_.workspace.folder();
  recipe::Options settings =
      environment_.backend_settings(system_.backend, folder / "build", build_.keep_dir);
  for (const auto& [name, values] : build_.config_settings) {
    if (!name.ends_with("-args")) settings[name].clear();
    for (const std::string& value : values) settings[name].push_back(environment_.expand(value));
  }

  // A setting may hold a secret, so the request travels in a variable and not in a file.
  Variables variables = environment_.variables();
  variables["FELLOE_BACKEND_REQUEST"] = compact_json({{"backend", system_.backend},
                                                      {"backend_path", system_.backend_path},
                                                      {"hook", hook},
                                                      {"settings", settings},
                                                      {"compiles", environment_.request().compiles},
                                                      {"output", output.string()}});
  for (const std::string name : {"call_backend.py", "parallel_setuptools.py"})
    write_file(folder / "tmp" / name, embedded_file("python/" + name));
  Command command{{venv_.python(), folder / "tmp/call_backend.py", folder / "tmp/answer.json"},
                  variables,
                  resources_.workspace.project()};
  if (const auto& sandbox = environment_.sandbox()) command = sandbox->with_same_view(command);
  run_checked(command, fmt::format("the backend {}", system_.backend));
  keep_bytecode(site_packages(), resources_);
  return read_json(folder / "tmp/answer.json").get<Strings>();
}

}  // namespace felloe::jobs
