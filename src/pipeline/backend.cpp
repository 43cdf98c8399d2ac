#include "pipeline/backend.hpp"

#include "base/embedded.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "base/os.hpp"
#include "environment/conda.hpp"
#include "environment/mingw.hpp"
#include "environment/variant.hpp"
#include "pipeline/inputs.hpp"
#include "recipe/placeholders.hpp"
#include "recipe/values.hpp"

namespace felloe::pipeline {
namespace {

tools::Venv make_venv(Workspace& workspace, const environment::Environment& environment) {
  const fs::path python = environment.python();
  workspace.observe_path(python);
  log_stage("installing the build requirements");
  return environment.make_venv(python, workspace.folder() / "venv");
}

}  // namespace

Backend::Backend(Workspace& workspace, environment::Environment& environment)
    : workspace_(workspace),
      environment_(environment),
      system_(recipe::read_build_system(workspace.project())),
      venv_(make_venv(workspace, environment)) {
  const recipe::Compile& settings = workspace.build().compile;
  venv_.activate(environment.variables());
  Strings required = system_.required;
  for (const std::string& requirement : settings.required)
    add_requirement(environment.expand(requirement), {}, required);
  // A project with its own command seldom declares these, and most often needs them.
  if (!settings.command.empty() && system_.backend.ends_with("__legacy__"))
    required.emplace_back("wheel");
  const bool has_commands =
      !(settings.before.empty() && settings.command.empty() && settings.after.empty());
  if (has_commands || workspace.task().step == "shell") venv_.add_pip();
  install(required);
  environment::add_cross_python(environment);
}

void Backend::add_requirement(const std::string& requirement, const fs::path& folder, Strings& list,
                              int depth) {
  const auto name = requirements_file(requirement);
  if (!name)
    return list.push_back(
        requirement.starts_with('.') ? (workspace_.project() / requirement).string() : requirement);
  const fs::path file = folder.empty() ? workspace_.find_file(*name) : folder / *name;
  if (depth > 16) fail("{} includes itself", file);
  workspace_.observe_path(file);
  for (const std::string& line :
       split_lines(replace_all(replace_all(read_file(file), "\r", ""), "\\\n", " "))) {
    const std::string_view text = trim(std::string_view(line).substr(0, line.find(" #")));
    if (!text.empty() && !text.starts_with('#'))
      add_requirement(std::string(text), file.parent_path(), list, depth + 1);
  }
}

void Backend::install(const Strings& more) {
  const std::size_t before = installed_.size();
  for (const std::string& requirement : more) {
    if (!has(installed_, requirement)) installed_.push_back(requirement);
    const std::string place = replace_all(
        requirement.substr(
            requirement.find(" @ ") == std::string::npos ? 0 : requirement.find(" @ ") + 3),
        "file://", "");
    if (fs::path(place).is_absolute()) workspace_.observe_path(place);
  }
  if (installed_.size() == before) return;
  const recipe::Build& build = workspace_.build();
  const bool musl = build.platform.starts_with("musl");
  venv_.install_pinned(fmt::format("{} {}{}", recipe::python_tag(build.python), host_architecture(),
                                   musl         ? " musl"
                                   : on_windows ? " windows"
                                                : ""),
                       installed_);
  if (environment::uses_mingw(build)) environment::use_windows_headers(environment_, venv_);
}

void Backend::install_further_requirements() {
  log_stage("asking the backend for its requirements");
  install(call("get_requires_for_build_wheel", {}));
}

void Backend::build_wheel(const fs::path& output) {
  log_stage("building the wheel");
  call("build_wheel", output);
}

Strings Backend::call(const std::string& hook, const fs::path& output) {
  const fs::path folder = workspace_.folder();
  recipe::Options settings =
      environment::backend_settings(environment_, system_.backend, folder / "build");
  Strings variables;
  for (const auto& [name, values] : workspace_.build().compile.config_settings) {
    if (!name.ends_with("-args")) settings[name].clear();
    for (std::string value : values) {
      for (const std::string& placeholder : recipe::placeholders_in(value)) {
        if (!placeholder.starts_with("env:")) continue;
        variables.push_back(placeholder.substr(4));
        value = replace_all(value, "{" + placeholder + "}", "{{" + placeholder + "}}");
      }
      settings[name].push_back(environment_.expand(value));
    }
  }
  write_file(folder / "tmp/call_backend.py", embedded_file("python/call_backend.py"));
  write_file(folder / "tmp/request.json", compact_json({{"backend", system_.backend},
                                                        {"backend_path", system_.backend_path},
                                                        {"hook", hook},
                                                        {"settings", settings},
                                                        {"variables", variables},
                                                        {"output", output.string()}}));
  run_checked({{venv_.python(), folder / "tmp/call_backend.py", folder / "tmp/request.json",
                folder / "tmp/answer.json"},
               environment_.variables(),
               workspace_.project()},
              fmt::format("the backend {}", system_.backend));
  return read_json(folder / "tmp/answer.json").get<Strings>();
}

}  // namespace felloe::pipeline
