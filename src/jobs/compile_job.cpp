#include "jobs/compile_job.hpp"

#include <algorithm>

#include "base/child.hpp"
#include "base/console.hpp"
#include "base/error.hpp"
#include "base/file_status.hpp"
#include "base/glob.hpp"
#include "base/log.hpp"
#include "environment/shell.hpp"
#include "environment/stand_ins.hpp"
#include "jobs/backend.hpp"
#include "jobs/built_against.hpp"
#include "jobs/cleanup.hpp"
#include "jobs/compiler_findings.hpp"
#include "jobs/crates.hpp"
#include "jobs/missing_watch.hpp"
#include "jobs/observation.hpp"
#include "jobs/other_wheels.hpp"
#include "jobs/repair_command.hpp"
#include "jobs/source_findings.hpp"
#include "jobs/torch_build.hpp"
#include "jobs/used_folder.hpp"
#include "recipe/resolve.hpp"
#include "runner/runner.hpp"
#include "store/own_program.hpp"
#include "store/tree.hpp"
#include "toolchain/elf_cxx_supplement.hpp"
#include "wheel/wheel.hpp"

namespace felloe::jobs {

namespace {

using environment::Environment;

// Each wheel's path, and a signature that changes when the file is written.
using WheelFiles = std::map<fs::path, std::string>;

WheelFiles wheels_in(const fs::path& folder) {
  WheelFiles wheels;
  for (const std::string& name : find_matches(folder, "*.whl"))
    wheels[folder / name] = file_status(folder / name)->signature();
  return wheels;
}

fs::path only_new_wheel(const Workspace& workspace, const WheelFiles& earlier) {
  WheelFiles wheels = wheels_in(workspace.folder() / "output");
  if (wheels.empty()) wheels = wheels_in(workspace.project() / "dist");
  std::erase_if(wheels, [&](const auto& item) {
    return earlier.contains(item.first) && earlier.at(item.first) == item.second;
  });
  if (wheels.size() == 1) return wheels.begin()->first;

  Strings names;
  for (const auto& [path, signature] : wheels) names.push_back(path.filename());
  throw Error(names.empty() ? "the build made no wheel"
                            : "the build made more than one wheel: " + join(names, ", "),
              "it must leave exactly one in {output} or in dist");
}

void check_name(const CompileJob::Spec& spec, const std::string& file_name) {
  const Interpreter& python = *spec.setup.settings.python;
  if (!wheel_suits(file_name, python))
    fail("the build made {}, which Python {} cannot install", file_name, python.name());
  const std::string version = wheel::WheelName::parse(file_name).version;
  for (const auto& [pattern, matched] : spec.version_matches) {
    if (recipe::version_matches(pattern, version) == matched) continue;
    throw Error(fmt::format("the version turned out to be {}, so the [[when]] for version \"{}\" "
                            "was judged wrongly",
                            version, pattern),
                "state the version as source.version");
  }
}

// Each file keeps its path below the nearest of the job's folders.
std::string keep_extras(const Strings& outputs, const Environment& environment,
                        const Workspace& workspace) {
  store::Tree tree;
  for (const std::string& output : outputs) {
    const fs::path pattern = (workspace.project() / environment.expand(output)).lexically_normal();
    fs::path start = pattern.parent_path();
    for (const fs::path& known :
         {environment.request().prefix, workspace.folder(), workspace.folder() / "scratch",
          workspace.source(), workspace.project()}) {
      if (!known.empty() && is_inside(pattern, known)) start = known;
    }
    const Strings matches = find_matches(start, pattern.lexically_relative(start));
    if (matches.empty()) fail("build.outputs: {} matches no file", output);
    for (std::string match : matches) {
      const fs::path file = start / match;
      if (match.ends_with('/')) match.pop_back();
      store::add_following_links(tree, file, match);
    }
  }
  return tree.empty() ? "" : store::save_tree(tree);
}

Strings pinned_requirements(const tools::PinTable& used) {
  Strings requirements;
  for (const auto& [request, pins] : used) {
    if (tools::is_conda_request(request)) continue;
    for (const std::string& pin : pins) requirements.push_back(split_words(pin).at(0));
  }
  return requirements;
}

CompileJob::Output keep_results(const CompileJob::Spec& spec, const fs::path& file,
                                const fs::path& site_packages, const Environment& environment,
                                const Resources& resources) {
  const Workspace& workspace = resources.workspace;
  const auto linked = Observer(spec.setup, resources).watch_compilers(environment);

  const Os os = spec.setup.settings.target.os;
  const repair::BuildFolders folders{workspace.folder(), workspace.source(), workspace.project()};
  const auto wheel = wheel::Wheel::open_lazily(file);
  const Strings pins = pinned_requirements(resources.provisioner.pins().used());
  const auto installed =
      installed_libraries(wheel, spec.setup.settings.target, site_packages, pins,
                          spec.is_torch_extension ? Strings{"torch"} : Strings{});
  CompileJob::Output output{
      .wheel = StoredWheel::of(file),
      .libraries = repair::keep_built_libraries(
          wheel, {.os = os,
                  .folders = folders,
                  .linker_folders = linked,
                  .data_sources = spec.included_data,
                  .expand = [&](const std::string& text) { return environment.expand(text); },
                  .site_packages = site_packages,
                  .installed = installed}),
      .extras = keep_extras(spec.build.outputs, environment, workspace),
      .linked_folders = outside_folders(linked, workspace),
      .requirements = pins,
      .crates = keep_crates(spec.setup, resources),
      .findings = check_source(wheel, spec.setup.source, resources)};
  if (spec.setup.settings.code.debug_info != recipe::DebugInfo::none) {
    output.debug_files = symbols::debug_format(os).keep_after_compiling(
        wheel, {.folders = folders,
                .libraries = output.libraries,
                .prefix = environment.request().prefix,
                .repository = resources.placement.source->root,
                .paths_are_mapped = environment.maps_work_folder()});
  }
  const scan::Findings judged = judge_compiled_wheel(wheel, environment, resources);
  output.findings.insert(output.findings.end(), judged.begin(), judged.end());
  check_rust_flags(workspace, output.findings);
  output.hooks = keep_hook_state(environment);
  output.excluded_libraries = environment::excluded_by_auditwheel(workspace.folder());
  output.held_secrets = find_held_secrets(spec.setup, file, {{"extras", output.extras}});
  if (spec.setup.settings.environment.runs_commands())
    output.source_secrets = blobs_with_secrets(spec.setup, resources.placement.prepared_tree);
  output.built_with = spec.setup.settings.python;
  resources.journal.facts.ccache = read_ccache_log(workspace);
  return output;
}

void open_shell(const CompileJob::Spec& spec, Backend& backend, const Environment& environment,
                const Resources& resources) {
  try {
    if (spec.build.command.empty()) backend.install_further_requirements();
  } catch (const Error& error) {
    warn(error.what());  // it may be just what the user came to look into
  }
  if (resources.placement.only_fetch) return;

  Variables variables = environment.variables();
  variables.merge(environment::passed_variables({"TERM"}));
  const Exit exit = run_interactively(
      environment::interactive_shell(*resources.placement.shell, spec.setup.settings.build_id,
                                     variables, resources.workspace.project()));
  resources.journal.facts.shell_exit_code = exit.signal != 0 ? 128 + exit.signal : exit.code;
}

fs::path build_wheel(const recipe::Compile& build, Backend& backend, Environment& environment,
                     const Workspace& workspace, const Observer& observer) {
  const WheelFiles earlier = wheels_in(workspace.project() / "dist");
  if (build.command.empty()) backend.build_wheel(workspace.folder() / "output");
  environment.run(build.command, "build.command", workspace.project());
  environment.name_path("wheel", only_new_wheel(workspace, earlier));
  environment.run(build.after, "build.after", workspace.project());
  if (!build.repair_command.empty()) {
    run_repair_command(build.repair_command, only_new_wheel(workspace, earlier),
                       observer.watch_compilers(environment), environment);
  }
  log_stage("keeping the wheel");
  return without_work_folder_in_sboms(only_new_wheel(workspace, earlier), workspace);
}

}  // namespace

CompileJob::Spec CompileJob::spec_of(const recipe::Build& build) {
  Spec spec{own_setup(build), build.compile, build.version_matches,
            repair::built_data_sources(build.target().os, build.repair.include)};
  spec.is_torch_extension = !build.torch.version.empty();
  spec.setup.source.changes = build.source.changes;
  return spec;
}

CompileJob::Spec CompileJob::Spec::without_python() const {
  Spec spec = *this;
  spec.setup.settings.python.reset();
  spec.setup.settings.build_id.clear();
  spec.setup.settings.axes.erase("python");
  return spec;
}

Strings CompileJob::Output::trees() const {
  Strings all{wheel.tree, extras, crates, hooks.files};
  extend(all, libraries.trees());
  extend(all, debug_files.trees());
  return all;
}

void CompileJob::choose_workspace(const Spec& spec, const Needs& needs, const Placement& placement,
                                  WorkspaceOptions& options) {
  if (spec.setup.settings.environment.in_place) options.in_place = placement.source->root;
  if (!spec.build.keep_dir) return;

  // A build system notices a change of the source or of the Python. Any other change gets a new
  // folder.
  Spec lasting = spec.without_python();
  lasting.setup.source = {.project = spec.setup.source.project};
  lasting.setup.files.clear();
  // A build system remembers the paths of the wrappers, which belong to one felloe.
  options.lasting_name = store::short_key(compact_json(
      Json::array({placement.source->project_name, lasting, needs, store::own_program().digest})));
}

CompileJob::Output CompileJob::run(const Spec& spec, const Needs& needs,
                                   const Resources& resources) {
  const Workspace& workspace = resources.workspace;
  const LastingFolderGuard guard(resources);
  check_out_source(spec.setup.source, resources);
  if (workspace.is_in_place()) {
    Observer(spec.setup, resources)
        .cannot_be_reused("it builds in place, where it can read files that are not source");
  }
  if (workspace.is_lasting() || workspace.is_in_place())
    remove_stale_outputs(workspace, *spec.setup.settings.python);

  const PrefixInUse prefix(needs.dependencies);
  environment::Request request = environment_request(spec.setup, resources, prefix.path());
  request.builds_wheel = true;
  request.for_shell = resources.placement.shell.has_value();
  const auto environment = environment::open_environment(std::move(request));
  fs::create_directories(workspace.folder() / "output");
  environment->name_path("output", workspace.folder() / "output");
  environment->offer("FELLOE_OUTPUT", workspace.folder() / "output");

  Backend backend(spec, *environment, resources);
  recipe::Compile after_install = spec.build;
  after_install.required.clear();
  name_versions(after_install, installed_versions(backend.site_packages()), *environment);
  // The step's variables go on last, so that `{env:PATH}` holds the virtual environment.
  environment->add(spec.build.env);
  environment->wrap_compilers();
  prepare_for_torch(spec, backend.python(), backend.site_packages(), *environment, resources);
  if (resources.placement.shell) {
    open_shell(spec, backend, *environment, resources);
    return {};
  }

  const Cleanup cleanup(spec.build.cleanup, *environment, resources);
  const MissingWatch missing(*environment, resources, "build", spec.build.env);
  missing.explaining([&] {
    environment->run(spec.build.before, "build.before", workspace.project());
    if (spec.build.command.empty()) backend.install_further_requirements();
  });
  if (resources.placement.only_fetch) {
    toolchain::prepare_supplement(resources.provisioner, environment->toolchains().installation());
    if (const auto runtime = resources.placement.test_runtime)
      runner::prepare_runner(resources.provisioner, spec.setup.settings, *runtime);
    return {};
  }

  const Observer observer(spec.setup, resources);
  for (const std::string& input : spec.build.inputs) observer.watch(environment->path(input));
  fs::path wheel;
  try {
    missing.explaining(
        [&] { wheel = build_wheel(spec.build, backend, *environment, workspace, observer); });
  } catch (const Error&) {
    // A lasting folder keeps the objects of a failed build, so what they came from counts too.
    if (workspace.is_lasting()) observer.watch_compilers(*environment);
    throw;
  }
  check_name(spec, wheel.filename());
  Output output = keep_results(spec, wheel, backend.site_packages(), *environment, resources);
  const bool is_pure = has(wheel::WheelName::parse(output.wheel.name).platform_tags, "any");
  missing.warn_of_omissions(is_pure, output.findings);
  output.built_against = installed_versions(backend.site_packages());
  return output;
}

bool wheel_suits(const std::string& file_name, const Interpreter& python) {
  const auto name = wheel::WheelName::parse(file_name);
  if (has(name.abi_tags, python.abi_tag())) return has(name.python_tags, python.python_tag());

  const bool is_stable = has(name.abi_tags, python.free_threaded ? "abi3t" : "abi3");
  const bool is_pure = !is_stable && has(name.abi_tags, "none");
  if (is_pure && (has(name.python_tags, python.python_tag()) || has(name.python_tags, "py3")))
    return true;
  if (is_stable && has(name.python_tags, "cp3")) return true;
  // Both kinds of wheel also suit the Pythons after the one that they name.
  for (Interpreter older = python; older.version.minor > 0; --older.version.minor) {
    if (is_stable && has(name.python_tags, older.python_tag())) return true;
    if (is_pure && has(name.python_tags, "py" + older.version.text(""))) return true;
  }
  return false;
}

}  // namespace felloe::jobs
