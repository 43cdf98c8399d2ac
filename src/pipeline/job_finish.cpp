#include <algorithm>

#include "base/glob.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "environment/gpu.hpp"
#include "environment/host.hpp"
#include "environment/mingw.hpp"
#include "environment/stubs.hpp"
#include "environment/wine.hpp"
#include "pipeline/jobs.hpp"
#include "pipeline/options.hpp"
#include "recipe/placeholders.hpp"
#include "recipe/values.hpp"
#include "repair/built_libraries.hpp"
#include "repair/expectations.hpp"
#include "repair/repair.hpp"
#include "sbom/sbom.hpp"
#include "store/cache.hpp"
#include "symbols/debug_format.hpp"
#include "wheel/requirement.hpp"
#include "wheel/wheel.hpp"

namespace felloe::pipeline {
namespace {

using environment::Environment;
using Folders = std::vector<fs::path>;
using Way = repair::Supplied::Way;

void add_folders(Folders& folders, const Folders& more) {
  folders.insert(folders.end(), more.begin(), more.end());
}

// Those outside the build that its linker was given.
Folders linked_folders(const Workspace& workspace) {
  const Strings lines = split_lines(workspace.output("compile", "folders") +
                                    workspace.output("dependencies", "folders"));
  return {lines.begin(), lines.end()};
}

Folders library_path(Workspace& workspace, const Environment& environment, const fs::path& built) {
  Folders folders{built};
  for (const std::string& folder : workspace.build().repair.library_path)
    folders.push_back(environment.path(folder));
  add_folders(folders, linked_folders(workspace));
  add_folders(folders, environment.toolchain().library_folders);
  if (environment.toolchain().toolkit != "/usr")
    add_folders(folders,
                environment::toolkit_library_folders(environment.toolchain().toolkit, false));
  add_folders(folders, environment::folders_in(environment.variables(), "LD_LIBRARY_PATH"));
  add_folders(folders, environment::folders_in(environment.variables(), "LIBRARY_PATH"));
  std::erase_if(folders, [](const fs::path& folder) { return folder.filename() == "stubs"; });
  return folders;
}

Folders site_folders(Workspace& workspace, const Environment& environment) {
  Folders folders;
  for (const std::string& folder : workspace.build().repair.site)
    folders.push_back(environment.path(folder));
  if (workspace.build().environment.kind != "modules" ||
      recipe::parse_platform(workspace.build().platform).portable())
    return folders;
  add_folders(folders, linked_folders(workspace));
  for (const char* name : {"LD_LIBRARY_PATH", "LIBRARY_PATH"})
    add_folders(folders, environment::folders_in(environment.variables(), name));
  for (const auto& [name, value] : environment.variables()) {
    if (name.starts_with("EBROOT")) folders.emplace_back(value);
  }
  folders.emplace_back("/nix/store");
  std::erase_if(folders, [&](const fs::path& folder) {
    return is_inside(folder, cache_root()) || is_inside(folder, workspace.folder());
  });
  return folders;
}

template <typename Kept>
Kept kept_by_compile(const Workspace& workspace, const std::string& name) {
  return parse_json(workspace.output("compile", name), "the compile job's " + name).get<Kept>();
}

repair::RestoredLibraries restore_libraries(Workspace& workspace, const Environment& environment) {
  const recipe::Build& build = workspace.build();
  repair::RestoredLibraries restored = repair::restore_built_libraries(
      kept_by_compile<repair::BuiltLibraries>(workspace, "libraries"),
      {.os = os_of(build),
       .folders = {workspace.folder(), workspace.source(), workspace.project()},
       .recipe_folder = workspace.spec("recipe folder"),
       .library_path = build.repair.library_path,
       .include = build.repair.include,
       .expand = [&](const std::string& text) { return environment.expand(text); },
       .has_from_wheels = !build.repair.from_wheels.empty(),
       .destination = workspace.folder() / "libraries"});
  for (const fs::path& source : restored.outside_sources) workspace.observe_path(source);
  return restored;
}

// Installs the other distributions, at the versions that the build had, else at those that the
// wheel requires.
void add_other_wheels(Workspace& workspace, const Environment& environment,
                      const wheel::Wheel& wheel, repair::RepairOptions& options) {
  const Strings& names = workspace.build().repair.from_wheels;
  if (names.empty()) return;
  log_stage("installing " + join(names, ", "));
  const tools::PinTable used =
      parse_json(workspace.task().needs.at("compile").notes.at("pins"), "the build's pins")
          .get<tools::PinTable>();
  Strings wanted;
  for (const std::string& entry : names) {
    const std::string name = wheel::requirement_name(entry);
    std::string requirement = entry;
    for (const std::string& declared : wheel.metadata().get_all("Requires-Dist")) {
      const auto parsed = wheel::Requirement::parse(declared);
      if (wheel::normalize_name(parsed.name) == name && wheel::normalize_name(entry) == name)
        requirement = name + parsed.specifier;
    }
    for (const auto& [request, pins] : used) {
      for (const std::string& pin : pins) {
        if (request.starts_with("python ") && pin.starts_with(name + "=="))
          requirement = split_words(pin)[0];
      }
    }
    wanted.push_back(requirement);
    options.from_wheels.push_back(name);
  }
  const tools::Venv venv =
      environment.make_venv(environment.python(), workspace.folder() / "others");
  options.site_packages = {workspace.folder() / "others/site"};
  if (environment::uses_mingw(workspace.build()))
    extend(wanted, {"--python-platform", environment::WineRuntime::platform});
  extend(wanted, {"--no-deps", "--target", options.site_packages[0]});
  venv.install(wanted);
}

void add_windows_options(const Environment& environment, repair::RepairOptions& options) {
  const recipe::Build& build = environment.build();
  Folders& folders = options.windows.dll_path;
  for (const fs::path& folder : options.library_path) {
    folders.push_back(folder);
    if (folder.filename() == "lib") folders.push_back(folder.parent_path() / "bin");
  }
  if (!environment.toolchain().hermetic)
    add_folders(folders, environment::folders_in(environment.variables(), "PATH"));
  add_folders(options.origins, folders);
  options.windows.no_mangle = build.repair.no_mangle;
  options.windows.namespace_packages = build.repair.namespace_packages;
}

repair::RepairOptions repair_options(Workspace& workspace, const Environment& environment) {
  const recipe::Build& build = workspace.build();
  const unsigned level = recipe::parse_cpu_level(build.compile.cpu_level).needed;
  const std::string& stack = build.repair.executable_stack;
  const repair::RestoredLibraries built = restore_libraries(workspace, environment);
  repair::RepairOptions options{
      .platform = build.platform,
      .only_platform = true,
      .library_path = library_path(workspace, environment, built.folder),
      .hermetic = environment.toolchain().hermetic,
      .exclude = build.repair.exclude,
      .include = built.include,
      .site_folders = site_folders(workspace, environment),
      .strip = build.repair.strip && !has({"debug", "relwithdebinfo"}, build.compile.type),
      .strip_program = environment.find("strip").value_or("strip"),
      .cpu_level = level > 1 ? fmt::format("x86-64-v{}", level) : "",
      .gpu_targets = build.compile.gpu_targets,
      .executable_stack = stack == "clear"   ? repair::ExecutableStack::clear
                          : stack == "allow" ? repair::ExecutableStack::allow
                                             : repair::ExecutableStack::refuse,
      .allow_no_binaries = true,
      .ignore = build.repair.ignore,
      .preload = build.repair.preload};
  options.origins = options.library_path;
  add_folders(options.origins, environment.toolchain().conda_prefixes);
  add_folders(options.origins, options.site_folders);
  if (!environment.request().prefix.empty())
    options.origins.push_back(environment.request().prefix);
  if (os_of(build) == Os::windows) add_windows_options(environment, options);
  return options;
}

// Null where the build keeps no debug information.
std::unique_ptr<symbols::SymbolFiler> symbol_filer(Workspace& workspace,
                                                   const Environment& environment) {
  const recipe::Build& build = workspace.build();
  if (build.symbols.level == "none") return nullptr;
  symbols::FilingOptions options{
      .store = workspace.folder() / "symbols",
      .ignore = build.repair.ignore,
      .kept = kept_by_compile<symbols::KeptDebugFiles>(workspace, "debug files"),
      .scratch = workspace.folder(),
      .in_place_source = build.environment.in_place ? workspace.spec("root") : "",
      .copy_embedded_dwarf = true,
      .objcopy = environment.find("objcopy").value_or(""),
      .source_url = build.symbols.source_url};
  for (const std::string& pattern : build.symbols.pdbs)
    options.pdbs.push_back(recipe::recipe_path(workspace.spec("recipe folder"), pattern).string());
  return symbols::debug_format(os_of(build)).make_filer(options);
}

repair::Expectations expectations(const recipe::Build& build) {
  using Family = repair::ExpectedCompiler::Family;
  repair::Expectations expected{.os = os_of(build),
                                .accelerator = Accelerator::from_name(build.accelerator).value(),
                                .ignore = build.repair.ignore};
  if (!build.compile.cxx11_abi.empty()) expected.cxx11_abi = build.compile.cxx11_abi == "true";
  if (!build.environment.compiler.empty()) {
    const recipe::Compiler compiler = recipe::parse_compiler(build.environment.compiler);
    expected.compiler = {.name = build.environment.compiler,
                         .family = compiler.family == "gcc" ? Family::gcc : Family::clang,
                         .major = compiler.major,
                         .required = build.axes.contains("compiler")};
  }
  return expected;
}

void sign(Workspace& workspace, wheel::Wheel& wheel) {
  const auto signer = code_signer(workspace.build(), workspace.spec("recipe folder"));
  if (!signer->is_enabled()) return;
  log_stage("signing the binaries");
  for (const fs::path& file : signer->key_files()) workspace.observe_path(file);
  log_line(trim(render(signer->sign(wheel))));
}

sbom::SbomOptions sbom_options(Workspace& workspace, const Environment& environment,
                               const repair::RepairResult& repaired) {
  sbom::SbomOptions options{.supplied = repaired.supplied,
                            .conda_prefixes = environment.toolchain().conda_prefixes};
  for (const fs::path& prefix : options.conda_prefixes) {
    const auto tools =
        sbom::conda_packages(prefix, {"gcc_impl_*", "gxx_impl_*", "gfortran_impl_*",
                                      "binutils_impl_*", "sysroot_*", "cuda-nvcc-tools"});
    options.toolchain.insert(options.toolchain.end(), tools.begin(), tools.end());
  }
  if (const auto compiler = environment.toolchain().hermetic
                                ? std::nullopt
                                : environment.find(environment.variables().contains("CC")
                                                       ? environment.variables().at("CC")
                                                       : "cc")) {
    const std::string version =
        run_captured({{*compiler, "-dumpfullversion", "-dumpversion"}, environment.variables()})
            .out;
    options.toolchain.push_back({.name = compiler->filename(),
                                 .version = std::string(trim(version)),
                                 .origin = "declared"});
  }
  for (const recipe::Options& component : workspace.build().sbom.components) {
    sbom::DeclaredLibrary& declared = options.declared.emplace_back();
    declared.files = component.at("library");
    declared.package = {.name = field_of(component, "name"),
                        .version = field_of(component, "version"),
                        .licence = field_of(component, "license"),
                        .origin = "declared",
                        .url = field_of(component, "url")};
    for (const std::string& file :
         component.contains("license-file") ? component.at("license-file") : Strings{}) {
      declared.licence_files.push_back(workspace.find_file(environment.expand(file)));
    }
  }
  return options;
}

// So that a machine with no GPU can still check that the wheel loads.
void keep_driver_stubs(Workspace& workspace, const Environment& environment,
                       const repair::RepairResult& repaired, Folders folders) {
  add_folders(folders, linked_folders(workspace));
  add_folders(folders, environment::toolkit_library_folders(environment.toolchain().toolkit, true));
  add_folders(folders, environment::toolkit_library_folders("/usr", false));
  for (const repair::Supplied& library : repaired.supplied) {
    if (library.way != Way::driver &&
        (library.way != Way::excluded || workspace.build().accelerator == "cpu"))
      continue;
    const std::string link_name = library.name.substr(0, library.name.find(".so")) + ".so";
    std::vector<fs::path> candidates{library.source};
    for (const fs::path& folder : folders)
      add_folders(candidates, {folder / library.name, folder / link_name});
    const auto real = std::ranges::find_if(
        candidates, [](const fs::path& file) { return fs::is_regular_file(file); });
    if (real == candidates.end()) continue;
    const fs::path stub =
        environment::make_stub({{"cc"}, environment.variables()}, *real,
                               workspace.folder() / "stubs", [](std::string_view) { return true; });
    fs::rename(stub, stub.parent_path() / fs::path(library.name).filename());
  }
  workspace.keep_tree("stubs", workspace.folder() / "stubs");
}

}  // namespace

void run_finish(Workspace& workspace) {
  const recipe::Build& build = workspace.build();
  engine::Result& result = workspace.result();
  if (!build.environment.setup.empty() || !build.sbom.components.empty())
    workspace.check_out_source();
  Environment environment = workspace.open_environment(environment::Purpose::compile);
  environment.wrap_compilers();
  environment.name_path("output", workspace.folder() / "output");
  auto wheel = wheel::Wheel::open(workspace.check_out("compile", "wheel") /
                                  workspace.output("compile", "wheel"));
  result.warnings = identity::apply_identity(wheel, identity_options(build.wheel));
  repair::RepairOptions options = repair_options(workspace, environment);
  add_other_wheels(workspace, environment, wheel, options);
  if (!workspace.spec("prepare only").empty()) return;

  const auto filer = symbol_filer(workspace, environment);
  if (filer && options.strip) {
    log_stage("splitting the debug information off");
    filer->before_repair(wheel);
    options.prepare_library = [&](const fs::path& file) { return filer->prepare_library(file); };
  }
  log_stage("repairing " + wheel.name().file_name());
  repair::RepairResult repaired = repair::repair(wheel, options);
  extend(result.warnings, std::exchange(repaired.warnings, {}));
  log_line(trim(render(repaired)));
  const repair::CheckedWheel checked = check_against_build(wheel, repaired, expectations(build));
  extend(result.warnings, checked.warnings);
  if (checked.needs_libstdcxx) result.outputs["c++"] = "yes";
  Json supplied = Json::array();
  for (const repair::Supplied& library : repaired.supplied) {
    if (fs::path(library.source).is_absolute()) workspace.observe_path(library.source);
    if (!library.member.empty())
      supplied.push_back(
          {{"name", library.name}, {"member", library.member}, {"size", library.size}});
  }
  if (repaired.binaries != 0) sign(workspace, wheel);
  if (os_of(build) == Os::linux)
    keep_driver_stubs(workspace, environment, repaired, options.library_path);

  if (filer) {
    const symbols::FilingReport report = filer->finish(wheel, repaired.supplied);
    extend(result.warnings, report.warnings);
    log_line(trim(report.summary));
  }
  workspace.keep_tree("symbols", workspace.folder() / "symbols");
  if (build.sbom.enabled)
    log_line(trim(render(sbom::add_sbom(wheel, sbom_options(workspace, environment, repaired)))));

  const fs::path file = wheel.write(workspace.folder() / "finished",
                                    {.timestamp = parse_number(workspace.spec("date"))});
  keep_wheel(result, file);
  const Variables& compiled = workspace.task().needs.at("compile").trees;
  if (compiled.contains("extras")) result.trees["extras"] = compiled.at("extras");

  result.outputs["tag"] = repaired.oldest_policy;
  result.notes["bundled"] = compact_json(supplied);
  result.notes["gpu targets"] = join(repaired.gpu_targets, " ");
}

}  // namespace felloe::pipeline
