#include "jobs/finish_repair.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "diff/earlier_wheel.hpp"
#include "jobs/observation.hpp"
#include "jobs/other_wheels.hpp"
#include "recipe/toolchain_table.hpp"
#include "toolchain/elf_cxx_supplement.hpp"
#include "toolchain/stubs.hpp"
#include "wheel/wheel.hpp"

namespace felloe::jobs {

namespace {

using environment::Environment;
using Folders = std::vector<fs::path>;

void add_folders(Folders& folders, const Folders& more) {
  folders.insert(folders.end(), more.begin(), more.end());
}

Folders expanded_paths(const Strings& entries, const Environment& environment) {
  Folders folders;
  for (const std::string& entry : entries) folders.push_back(environment.path(entry));
  return folders;
}

Folders linked_folders(const FinishJob::Needs& needs) {
  Folders folders = needs.compile.linked_folders;
  if (needs.dependencies) add_folders(folders, needs.dependencies->linked_folders);
  return folders;
}

repair::ExecutableStack executable_stack(recipe::ExecutableStack choice) {
  switch (choice) {
    case recipe::ExecutableStack::clear:
      return repair::ExecutableStack::clear;
    case recipe::ExecutableStack::allow:
      return repair::ExecutableStack::allow;
    case recipe::ExecutableStack::refuse:
      break;
  }
  return repair::ExecutableStack::refuse;
}

// The oldest platform of the conda environment that has this compiler, and that is `fitting` or
// newer.
std::optional<Target> offered_platform(const environment::Settings& settings, Series fitting) {
  const recipe::Compiler compiler = settings.environment.compiler.value_or(recipe::Compiler{});
  const bool is_gcc = compiler.family == recipe::CompilerFamily::gcc;
  for (const recipe::GccOffer& offer : recipe::toolchain_table().gcc) {
    if (offer.arch != settings.target.arch || offer.glibc < fitting) continue;
    if (is_gcc && compiler.major && !offer.versions.contains(*compiler.major)) continue;
    Target target = settings.target;
    target.oldest = offer.glibc;
    return target;
  }
  return std::nullopt;
}

// For a wheel that fits no older platform than `fitting`. It names only platforms that this
// environment can build for.
std::string platform_advice(const Environment& environment, const std::string& fitting) {
  const environment::Settings& settings = environment.settings();
  if (environment::describe(settings).in_container) {
    return fmt::format(
        "build these inside the image, or ask for {} with an environment.image of "
        "that platform",
        fitting);
  }
  if (!environment.toolchains().compilers().targets_oldest_libc())
    return "build these with an older toolchain, or ask for " + fitting;

  std::string advice =
      "pin an older build of the library in environment.packages, or build it in [dependencies], "
      "where it gets this platform's toolchain";
  const auto glibc = Target::from_tag(fitting).value_or(Target{}).oldest_glibc();
  if (const auto offered = glibc ? offered_platform(settings, *glibc) : std::nullopt)
    advice += "; or ask for " + offered->tag();
  const auto policy = linkage::find_policy(settings.target.tag());
  if (policy && !toolchain::can_be_supplemented(*policy))
    advice += "; from manylinux_2_28 on, felloe itself supplies the newer parts of libstdc++";
  return advice;
}

// The options that follow from the recipe alone.
repair::RepairOptions recipe_options(const FinishJob::Spec& spec) {
  const recipe::CodeOptions& code = spec.setup.settings.code;
  const unsigned level =
      recipe::facts_of(code.cpu_level.value_or(recipe::CpuLevel::baseline)).needed;

  repair::RepairOptions options;
  options.platform = spec.setup.settings.target.tag();
  options.only_platform = true;
  options.exclude = spec.repair.exclude;
  options.strip = strips(spec);
  options.cpu_level = level > 1 ? fmt::format("x86-64-v{}", level) : "";
  options.gpu_targets = code.gpu_targets;
  options.executable_stack = executable_stack(spec.repair.executable_stack);
  options.allow_no_binaries = true;
  options.ignore = spec.repair.ignore;
  options.preload = spec.repair.preload;
  options.windows.search_build_folders = true;
  options.windows.no_mangle = spec.repair.no_mangle;
  options.windows.namespace_packages = spec.repair.namespace_packages;
  return options;
}

repair::RestoredLibraries restore_libraries(const FinishJob::Spec& spec,
                                            const FinishJob::Needs& needs,
                                            const Environment& environment,
                                            const Resources& resources) {
  const Workspace& workspace = resources.workspace;
  // The libraries of a requirement that the build is known to have linked to were never kept.
  const Strings linked = other_wheel_entries({}, needs.compile.libraries);
  const bool names_more = std::ranges::any_of(spec.repair.from_wheels, [&](const auto& entry) {
    return !has(linked, wheel::requirement_name(entry));
  });
  repair::RestoredLibraries restored = repair::restore_built_libraries(
      needs.compile.libraries,
      {.os = spec.setup.settings.target.os,
       .folders = {workspace.folder(), workspace.source(), workspace.project()},
       .recipe_folder = resources.placement.recipe_folder,
       .library_path = spec.repair.library_path,
       .include = spec.repair.include,
       .expand = [&](const std::string& text) { return environment.expand(text); },
       .has_from_wheels = names_more,
       .destination = workspace.folder() / "libraries"});
  for (const fs::path& source : restored.outside_sources)
    Observer(spec.setup, resources).watch(source);
  return restored;
}

std::optional<fs::path> find_real_library(const repair::Supplied& library, const Folders& folders) {
  const std::string link_name = library.name.substr(0, library.name.find(".so")) + ".so";
  Folders candidates{library.source};
  for (const fs::path& folder : folders)
    add_folders(candidates, {folder / library.name, folder / link_name});
  for (const fs::path& file : candidates) {
    if (fs::is_regular_file(file)) return file;
  }
  return std::nullopt;
}

}  // namespace

repair::RepairOptions prepare_repair(const FinishJob::Spec& spec, const FinishJob::Needs& needs,
                                     const wheel::Wheel& wheel, const Environment& environment,
                                     const Resources& resources) {
  const environment::LibrarySearch search = environment.library_search();
  const repair::RestoredLibraries built = restore_libraries(spec, needs, environment, resources);
  repair::RepairOptions options = recipe_options(spec);
  extend(options.exclude, needs.compile.excluded_libraries);
  options.advise_on_platform = [&environment](const std::string& fitting) {
    return platform_advice(environment, fitting);
  };
  options.include = built.include;
  options.hermetic = search.hermetic;
  options.strip_program = environment.find("strip").value_or("strip");

  options.library_path = {built.folder};
  for (const fs::path& folder : expanded_paths(spec.repair.library_path, environment)) {
    options.library_path.push_back(folder);
    Observer(spec.setup, resources).watch(folder);  // a new library there may hide another
  }
  add_folders(options.library_path, linked_folders(needs));
  add_folders(options.library_path, search.folders);
  // A toolkit's stubs of the driver's libraries must never be taken for the real ones.
  std::erase_if(options.library_path,
                [](const fs::path& folder) { return folder.filename() == "stubs"; });
  options.windows.dll_path = search.dll_folders;

  options.site_folders = expanded_paths(spec.repair.site, environment);
  add_folders(options.site_folders, environment.site_folders(linked_folders(needs)));

  options.origins = options.library_path;
  add_folders(options.origins, search.conda_prefixes);
  add_folders(options.origins, options.site_folders);
  if (!environment.request().prefix.empty())
    options.origins.push_back(environment.request().prefix);

  install_other_wheels(spec, needs.compile, wheel, environment, resources, options);
  return options;
}

bool strips(const FinishJob::Spec& spec) {
  const auto& type = spec.setup.settings.code.type;
  return spec.repair.strip && type != recipe::BuildType::debug &&
         type != recipe::BuildType::relwithdebinfo;
}

void only_check(const wheel::Wheel& wheel, repair::RepairOptions& options) {
  options.may_edit = false;
  options.update_tags = false;
  options.strip = false;
  const auto claimed = diff::oldest_target_of(wheel.name());
  if (!claimed) return;
  options.platform = claimed->tag();
  // A plain linux tag promises nothing of libraries. The load check shows whether they are found.
  if (!claimed->is_portable()) options.exclude = {"*"};
}

repair::RepairResult repair_or_check(const FinishJob::Spec& spec, wheel::Wheel& wheel,
                                     const repair::RepairOptions& options) {
  log_stage((spec.repair.enabled ? "repairing " : "checking ") + wheel.name().file_name());
  try {
    return repair::repair(wheel, options);
  } catch (const Error& error) {
    if (spec.repair.enabled || error.code() == ExitCode::interrupted) throw;
    throw Error(error.what(),
                "repair.enabled is false, so the wheel must keep the promise of its tag as it is "
                "built; repair.exclude leaves a library to the user's machine");
  }
}

void make_driver_stubs(const repair::RepairResult& repaired, const repair::RepairOptions& options,
                       const FinishJob::Needs& needs, const Environment& environment,
                       const fs::path& folder) {
  using Way = repair::Supplied::Way;
  Folders searched = options.library_path;
  add_folders(searched, linked_folders(needs));  // with the folders of stubs among them
  add_folders(searched, environment.library_search().driver_stub_folders);
  const bool is_for_gpu = environment.settings().accelerator.is_gpu();
  for (const repair::Supplied& library : repaired.supplied) {
    const bool comes_with_gpu =
        library.way == Way::driver || (library.way == Way::excluded && is_for_gpu);
    if (!comes_with_gpu) continue;
    const auto real = find_real_library(library, searched);
    if (!real || !toolchain::can_make_stub_of(*real)) continue;
    const fs::path stub = toolchain::make_stub({{"cc"}, environment.variables()}, *real, folder,
                                               [](std::string_view) { return true; });
    fs::rename(stub, folder / fs::path(library.name).filename());
  }
}

}  // namespace felloe::jobs
