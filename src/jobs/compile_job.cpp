#include "jobs/compile_job.hpp"

#include <algorithm>
#include <span>

#include "base/child.hpp"
#include "base/console.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "environment/shell.hpp"
#include "environment/stand_ins.hpp"
#include "jobs/backend.hpp"
#include "jobs/built_against.hpp"
#include "jobs/built_files.hpp"
#include "jobs/cleanup.hpp"
#include "jobs/compile_notes.hpp"
#include "jobs/compiler_findings.hpp"
#include "jobs/crates.hpp"
#include "jobs/missing_watch.hpp"
#include "jobs/observation.hpp"
#include "jobs/other_wheels.hpp"
#include "jobs/repair_command.hpp"
#include "jobs/source_findings.hpp"
#include "jobs/test_folder.hpp"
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

void check_python(const CompileJob::Spec& spec, const std::string& file_name) {
  const Interpreter& python = *spec.setup.settings.python;
  if (!wheel_suits(file_name, python))
    fail("the build made {}, which Python {} cannot install", file_name, python.name());
}

void check_version(const CompileJob::Spec& spec, const std::string& file_name) {
  const std::string version = wheel::WheelName::parse(file_name).version;
  for (const auto& [pattern, matched] : spec.version_matches) {
    if (recipe::version_matches(pattern, version) == matched) continue;
    throw Error(fmt::format("the version turned out to be {}, so the [[when]] for version \"{}\" "
                            "was judged wrongly",
                            version, pattern),
                "state the version as source.version");
  }
}

Strings pinned_requirements(const tools::PinTable& used) {
  Strings requirements;
  for (const auto& [request, pins] : used) {
    if (tools::is_conda_request(request)) continue;
    for (const std::string& pin : pins) requirements.push_back(split_words(pin).at(0));
  }
  return requirements;
}

CompiledWheel keep_wheel(const CompileJob::Spec& spec, const wheel::Wheel& wheel,
                         const std::vector<fs::path>& linked, const fs::path& site_packages,
                         const Environment& environment, const Resources& resources) {
  const Workspace& workspace = resources.workspace;
  const Os os = spec.setup.settings.target.os;
  const repair::BuildFolders folders{workspace.folder(), workspace.source(), workspace.project()};
  const auto installed =
      installed_libraries(wheel, spec.setup.settings.target, site_packages,
                          pinned_requirements(resources.provisioner.pins().used()),
                          spec.is_torch_extension ? Strings{"torch"} : Strings{});
  CompiledWheel kept{
      .wheel = StoredFile::of(wheel.path()),
      .libraries = repair::keep_built_libraries(
          wheel, {.os = os,
                  .folders = folders,
                  .linker_folders = linked,
                  .data_sources = spec.included_data,
                  .expand = [&](const std::string& text) { return environment.expand(text); },
                  .site_packages = site_packages,
                  .installed = installed})};
  if (spec.setup.settings.code.debug_info != recipe::DebugInfo::none) {
    kept.debug_files = symbols::debug_format(os).keep_after_compiling(
        wheel, {.folders = folders,
                .libraries = kept.libraries,
                .prefix = environment.request().prefix,
                .repository = resources.placement.source->root,
                .paths_are_mapped = environment.maps_work_folder(),
                .dsymutil = environment.find("dsymutil").value_or("")});
  }
  return kept;
}

// The first of `files` is the main wheel.
CompileJob::Output keep_results(const CompileJob::Spec& spec, const std::vector<fs::path>& files,
                                const fs::path& site_packages, const Environment& environment,
                                const Resources& resources) {
  const Workspace& workspace = resources.workspace;
  const auto linked = Observer(spec.setup, resources).watch_compilers(environment);
  const auto wheel = wheel::Wheel::open_lazily(files.front());
  const CompiledWheel main = keep_wheel(spec, wheel, linked, site_packages, environment, resources);
  CompileJob::Output output{
      .wheel = main.wheel,
      .libraries = main.libraries,
      .debug_files = main.debug_files,
      .extras = keep_outputs(spec.build.outputs, environment, workspace),
      .linked_folders = outside_folders(linked, workspace),
      .requirements = pinned_requirements(resources.provisioner.pins().used()),
      .crates = keep_crates(spec.setup, resources),
      .findings = check_source(wheel, spec.setup.source, resources),
      .further = keep_artifacts(spec.build.artifacts, environment, workspace)};
  for (const fs::path& file : std::span(files).subspan(1)) {
    const auto other = wheel::Wheel::open_lazily(file);
    output.more_wheels.push_back(
        keep_wheel(spec, other, linked, site_packages, environment, resources));
    for (const scan::Finding& finding : judge_compiled_wheel(other, environment, resources))
      output.findings.push_back(finding);
  }
  const scan::Findings judged = judge_compiled_wheel(wheel, environment, resources);
  output.findings.insert(output.findings.end(), judged.begin(), judged.end());
  check_rust_flags(workspace, output.findings);
  output.hooks = keep_hook_state(environment);
  output.excluded_libraries = environment::excluded_by_auditwheel(workspace.folder());
  Variables trees{{"extras", output.extras}};
  if (!output.further.empty()) trees["artifacts"] = store::merge_trees(trees_of(output.further));
  output.held_secrets = find_held_secrets(spec.setup, files.front(), trees);
  if (spec.setup.settings.environment.runs_commands())
    output.source_secrets = blobs_with_secrets(spec.setup, resources.placement.prepared_tree);
  output.built_with = spec.setup.settings.python;
  note_compiles(spec.setup.settings.build_id, resources);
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

std::vector<fs::path> build_wheels(const recipe::Compile& build, Backend& backend,
                                   Environment& environment, const Workspace& workspace,
                                   const Observer& observer) {
  const BuiltWheels built(workspace, build.more_wheels);
  if (build.command.empty()) backend.build_wheel(workspace.folder() / "output");
  environment.run(build.command, "build.command", workspace.project());
  environment.name_path("wheel", built.main());
  environment.run(build.after, "build.after", workspace.project());
  if (!build.repair_command.empty()) {
    run_repair_command(build.repair_command, built.main(), observer.watch_compilers(environment),
                       environment);
  }
  log_stage("keeping the wheel");
  std::vector<fs::path> wheels = built.all();
  for (fs::path& wheel : wheels) wheel = without_work_folder_in_sboms(wheel, workspace);
  return wheels;
}

CompileJob::Output compile(const CompileJob::Spec& spec, const CompileJob::Needs& needs,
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

  Backend backend(spec.setup, spec.build, *environment, resources);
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
    for (const recipe::Test& test : resources.placement.tests) {
      runner::prepare_runner(resources.provisioner, spec.setup.settings, *test.runtime);
      if (!test.packages.empty()) resources.provisioner.pin(test_tools(test));
    }
    return {};
  }

  const Observer observer(spec.setup, resources);
  for (const std::string& input : spec.build.inputs) observer.watch(environment->path(input));
  std::vector<fs::path> wheels;
  try {
    missing.explaining(
        [&] { wheels = build_wheels(spec.build, backend, *environment, workspace, observer); });
  } catch (const Error&) {
    // A lasting folder keeps the objects of a failed build, so what they came from counts too.
    if (workspace.is_lasting()) observer.watch_compilers(*environment);
    throw;
  }
  for (const fs::path& wheel : wheels) check_python(spec, wheel.filename());
  check_version(spec, wheels.front().filename());
  CompileJob::Output output =
      keep_results(spec, wheels, backend.site_packages(), *environment, resources);
  const bool is_pure = has(wheel::WheelName::parse(output.wheel.name).platform_tags, "any");
  missing.warn_of_omissions(is_pure, output.findings);
  output.built_against = installed_versions(backend.site_packages());
  return output;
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
  extend(all, trees_of(further));
  for (const CompiledWheel& other : more_wheels) {
    all.push_back(other.wheel.tree);
    extend(all, other.libraries.trees());
    extend(all, other.debug_files.trees());
  }
  return all;
}

bool CompileJob::Output::suits(const Interpreter& python) const {
  const auto fits = [&](const CompiledWheel& one) { return wheel_suits(one.wheel.name, python); };
  return wheel_suits(wheel.name, python) && std::ranges::all_of(more_wheels, fits);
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
  const Needs tools{needs.environment, needs.dependencies};
  options.lasting_name = store::short_key(compact_json(
      Json::array({placement.source->project_name, lasting, tools, store::own_program().digest})));
}

CompileJob::Output CompileJob::run(const Spec& spec, const Needs& needs,
                                   const Resources& resources) {
  if (!needs.sdist) return compile(spec, needs, resources);
  Placement placement = resources.placement;
  placement.prepared_tree = needs.sdist->source;
  try {
    Output output = compile(spec, needs,
                            {placement, resources.attempt, resources.workspace,
                             resources.provisioner, resources.journal});
    output.further.push_back({FileKind::sdist, needs.sdist->file});
    for (const HeldSecret& held : needs.sdist->held_secrets) output.held_secrets.push_back(held);
    return output;
  } catch (const Error& error) {
    Strings hints{describe_omissions(resources.placement.prepared_tree, needs.sdist->source),
                  error.hint()};
    std::erase(hints, "");
    throw Error(error.what(), join(hints, "\nhint: "), error.code());
  }
}

bool wheel_suits(const std::string& file_name, const Interpreter& python) {
  const auto name = wheel::WheelName::parse(file_name);
  if (has(name.abi_tags, python.abi_tag())) return has(name.python_tags, python.python_tag());

  const bool is_stable =
      !python.is_pypy() && has(name.abi_tags, python.free_threaded ? "abi3t" : "abi3");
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
