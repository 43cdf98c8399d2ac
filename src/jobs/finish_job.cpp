#include "jobs/finish_job.hpp"

#include <utility>

#include "base/log.hpp"
#include "codesign/code_signer.hpp"
#include "jobs/built_against.hpp"
#include "jobs/crates.hpp"
#include "jobs/failed_extensions.hpp"
#include "jobs/finish_libraries.hpp"
#include "jobs/finish_repair.hpp"
#include "jobs/observation.hpp"
#include "jobs/options.hpp"
#include "jobs/other_wheels.hpp"
#include "jobs/several_wheels.hpp"
#include "recipe/placeholders.hpp"
#include "recipe/setup_script.hpp"
#include "recipe/torch.hpp"
#include "repair/expectations.hpp"
#include "sbom/sbom.hpp"
#include "wheel/release_name.hpp"
#include "wheel/wheel.hpp"

namespace felloe::jobs {

namespace {

using environment::Environment;

// Null where the build keeps no debug information.
std::unique_ptr<symbols::SymbolFiler> make_symbol_filer(const FinishJob::Spec& spec,
                                                        const FinishJob::Needs& needs,
                                                        const Environment& environment,
                                                        const Resources& resources) {
  const environment::Settings& settings = spec.setup.settings;
  if (settings.code.debug_info == recipe::DebugInfo::none) return nullptr;
  symbols::FilingOptions options{.store = resources.workspace.folder() / "symbols",
                                 .ignore = spec.repair.ignore,
                                 .kept = needs.compile.debug_files,
                                 .scratch = resources.workspace.folder(),
                                 .copy_embedded_dwarf = true,
                                 .objcopy = environment.find("objcopy").value_or(""),
                                 .source_url = spec.symbols.source_url};
  if (settings.environment.in_place) options.in_place_source = resources.placement.source->root;
  for (const std::string& pattern : spec.symbols.pdbs)
    options.pdbs.push_back(
        recipe::recipe_path(resources.placement.recipe_folder, pattern).string());
  return symbols::debug_format(settings.target.os).make_filer(options);
}

repair::Expectations expectations(const FinishJob::Spec& spec, const FinishJob::Needs& needs) {
  const environment::Settings& settings = spec.setup.settings;
  repair::Expectations expected{.os = settings.target.os,
                                .accelerator = settings.accelerator,
                                .cxx11_abi = settings.code.cxx11_abi,
                                .ignore = spec.repair.ignore};
  if (const auto& compiler = settings.environment.compiler) {
    using Family = repair::ExpectedCompiler::Family;
    expected.compiler = {
        .name = compiler->name(),
        .family = compiler->family == recipe::CompilerFamily::gcc ? Family::gcc : Family::clang,
        .major = compiler->major ? std::to_string(*compiler->major) : "",
        .required = spec.compiler_is_axis};
  }
  for (const scan::Finding& finding : needs.compile.findings) {
    if (finding.rule == failed_extension_rule)
      expected.failed_extensions.push_back(finding.message);
  }
  return expected;
}

void sign_binaries(const FinishJob::Spec& spec, wheel::Wheel& wheel, const Resources& resources) {
  const auto signer = codesign::code_signer(
      spec.setup.settings.target.os,
      signing_options(spec.authenticode, spec.codesign, resources.placement.recipe_folder));
  if (!signer->is_enabled()) return;
  log_stage("signing the binaries");
  for (const fs::path& file : signer->key_files()) Observer(spec.setup, resources).watch(file);
  log_line(trim(render(signer->sign(wheel))));
}

void add_sbom(const recipe::Sbom& settings, const repair::RepairResult& repaired,
              const std::string& crates, const LibraryAdapter& adapter, wheel::Wheel& wheel,
              const Environment& environment, const Resources& resources) {
  sbom::SbomOptions options{.supplied = repaired.supplied,
                            .conda_prefixes = environment.library_search().conda_prefixes,
                            .declared = adapter.made_libraries(),
                            .toolchain = environment.toolchain_packages(),
                            .crates = load_crates(crates)};
  for (const recipe::Options& component : settings.components) {
    sbom::DeclaredLibrary& declared = options.declared.emplace_back();
    declared.files = values_of(component, "library");
    declared.package = {.name = field_of(component, "name"),
                        .version = field_of(component, "version"),
                        .licence = field_of(component, "license"),
                        .origin = "declared",
                        .url = field_of(component, "url")};
    for (const std::string& file : values_of(component, "license-file"))
      declared.licence_files.push_back(find_named_file(environment.expand(file), resources));
  }
  log_line(trim(render(sbom::add_sbom(wheel, options))));
}

std::vector<BundledLibrary> bundled_libraries(const repair::RepairResult& repaired) {
  std::vector<BundledLibrary> bundled;
  for (const repair::Supplied& library : repaired.supplied) {
    if (!library.member.empty()) bundled.push_back({library.name, library.member, library.size});
  }
  return bundled;
}

Strings libraries_left_out(const repair::RepairResult& repaired) {
  using Way = repair::Supplied::Way;
  Strings names;
  for (const repair::Supplied& library : repaired.supplied) {
    if (library.way == Way::driver || library.way == Way::excluded || library.way == Way::site)
      names.push_back(library.name);
  }
  return names;
}

Strings packaged_libraries(const repair::RepairResult& repaired, const Environment& environment,
                           const LibraryAdapter& adapter) {
  std::vector<fs::path> folders = environment.library_search().conda_prefixes;
  folders.push_back(adapter.folder());
  Strings members;
  for (const fs::path& folder : folders) {
    for (const repair::Supplied& library : repaired.supplied) {
      if (!library.member.empty() && is_inside(library.source, folder))
        members.push_back(library.member);
    }
  }
  return members;
}

// All that comes between the wheel's identity and its SBOM. The order matters: splitting lays a
// binary out anew, and any edit breaks a code signature.
repair::RepairResult finish_binaries(const FinishJob::Spec& spec, wheel::Wheel& wheel,
                                     repair::RepairOptions options, symbols::SymbolFiler* filer,
                                     const Resources& resources) {
  Strings& warnings = resources.journal.warnings;
  // Without the repair nothing is stripped, but the debug information is still split off.
  if (filer != nullptr && strips(spec)) {
    log_stage("splitting the debug information off");
    filer->before_repair(wheel);
    options.prepare_library = [filer, adapt = options.prepare_library](const fs::path& file) {
      return filer->prepare_library(adapt(file));
    };
  }

  repair::RepairResult repaired = repair_or_check(spec, wheel, options);
  extend(warnings, std::exchange(repaired.warnings, {}));
  log_line(trim(render(repaired)));
  for (const repair::Supplied& library : repaired.supplied) {
    if (fs::path(library.source).is_absolute())
      Observer(spec.setup, resources).watch(library.source);
  }

  if (repaired.binaries != 0) sign_binaries(spec, wheel, resources);
  if (filer != nullptr) {
    const symbols::FilingReport report = filer->finish(wheel, repaired.supplied);
    extend(warnings, report.warnings);
    log_line(trim(report.summary));
  }
  return repaired;
}

scan::Findings earlier_findings(const FinishJob::Needs& needs) {
  scan::Findings findings = needs.dependencies ? needs.dependencies->findings : scan::Findings{};
  findings.insert(findings.end(), needs.compile.findings.begin(), needs.compile.findings.end());
  return findings;
}

// An sdist that went out with a nightly would take the name of the coming release for good.
bool is_sdist_of(const std::string& sdist, const std::string& wheel_file) {
  const auto theirs = wheel::ReleaseName::of_file(sdist);
  const auto ours = wheel::ReleaseName::of_file(wheel_file);
  return theirs.project == ours.project && theirs.version == ours.version;
}

}  // namespace

FinishJob::Spec FinishJob::spec_of(const recipe::Build& build) {
  Spec spec{.setup = shared_setup(build),
            .wheel = build.wheel,
            .pinned_requirements = recipe::torch_requirements(build.torch),
            .repair = build.repair,
            .symbols = build.symbols,
            .sbom = build.sbom,
            .authenticode = build.authenticode,
            .codesign = build.codesign,
            .compiler_is_axis = build.id.variant.axes.contains("compiler")};
  // Only installing other wheels takes a Python. Without one, the builds that share an abi3 wheel
  // have one key, and it is finished once.
  if (!build.repair.from_wheels.empty()) spec.setup.settings.python = build.id.python;
  return spec;
}

Strings FinishJob::Output::trees() const {
  Strings all{wheel.tree, symbols, extras, stubs, hooks.files};
  extend(all, trees_of(further));
  return all;
}

FinishJob::Output FinishJob::run(const Spec& spec, const Needs& needs, const Resources& resources) {
  Output output = needs.compile.more_wheels.empty() ? finish_wheel(spec, needs, {}, resources)
                                                    : finish_wheels(spec, needs, resources);
  if (resources.placement.only_fetch) return output;
  for (const FurtherFile& further : needs.compile.further) {
    if (further.kind == FileKind::sdist && !is_sdist_of(further.file.name, output.wheel.name)) {
      resources.journal.warnings.push_back(fmt::format(
          "{} is not released, since the wheel has another name or version", further.file.name));
    } else {
      output.further.push_back(further);
    }
  }
  return output;
}

FinishJob::Output finish_wheel(const FinishJob::Spec& spec, const FinishJob::Needs& needs,
                               const Siblings& siblings, const Resources& resources) {
  const Workspace& workspace = resources.workspace;
  if (recipe::opening_needs_source(spec.setup.settings.environment) ||
      !spec.sbom.components.empty())
    check_out_source(spec.setup.source, resources);
  const PrefixInUse prefix(needs.dependencies);
  environment::Request request = environment_request(spec.setup, resources, prefix.path());
  // The build may have linked to other wheels although the recipe names none.
  const repair::BuiltLibraries& built = needs.compile.libraries;
  if (!request.settings.python && !(built.supplied_folders.empty() && built.kept_from.empty()))
    request.settings.python = needs.compile.built_with;
  const auto environment = environment::open_environment(std::move(request));
  environment->wrap_compilers();
  environment->name_path("output", workspace.folder() / "output");

  const StoredFile& compiled = needs.compile.wheel;
  auto wheel = wheel::Wheel::open(workspace.check_out(compiled.tree, "wheel") / compiled.name);
  identity::IdentityOptions identity =
      identity_options(with_versions(spec.wheel, needs.compile.built_against));
  identity.pinned_requirements = spec.pinned_requirements;
  extend(resources.journal.warnings, identity::apply_identity(wheel, identity));
  repair::RepairOptions options = prepare_repair(spec, needs, wheel, *environment, resources);
  if (!siblings.is_main) options.gpu_targets.clear();
  options.siblings = siblings.required;
  if (!spec.repair.enabled) only_check(wheel, options);
  LibraryAdapter adapter(spec, wheel, *environment, resources, options);
  if (resources.placement.only_fetch) {
    // Only a repair shows which packages the libraries lack.
    options.strip = false;
    if (adapter.may_install()) repair::repair(wheel, options);
    return {};
  }

  const auto filer = make_symbol_filer(spec, needs, *environment, resources);
  const repair::RepairResult repaired =
      finish_binaries(spec, wheel, options, filer.get(), resources);
  extend(resources.journal.warnings,
         version_mismatches(needs.compile.built_against, repaired.linked_versions, "repaired"));
  scan::Findings findings = earlier_findings(needs);
  for (const scan::Finding& finding : adapter.finish(repaired)) findings.push_back(finding);
  repair::Expectations expected = expectations(spec, needs);
  if (!siblings.is_main) {
    // What was asked of the build as a whole is looked for in its main wheel.
    expected.accelerator = {};
    expected.compiler.reset();
    expected.may_be_pure = true;
  }
  const repair::CheckedWheel checked = check_against_build(wheel, repaired, expected);
  extend(resources.journal.warnings, checked.warnings);
  make_driver_stubs(repaired, options, needs, *environment, workspace.folder() / "stubs");
  if (spec.sbom.enabled)
    add_sbom(spec.sbom, repaired, needs.compile.crates, adapter, wheel, *environment, resources);

  const fs::path file = wheel.write(workspace.folder() / "finished",
                                    {.timestamp = parse_number(spec.setup.source.date)});
  const std::string symbol_tree = workspace.save("symbols");
  HeldSecrets held = find_held_secrets(spec.setup, file, {{"symbols", symbol_tree}});
  held.insert(held.end(), needs.compile.held_secrets.begin(), needs.compile.held_secrets.end());
  return {.wheel = StoredFile::of(file),
          .tag = repaired.oldest_policy,
          .needs_libstdcxx = checked.needs_libstdcxx,
          .bundled = bundled_libraries(repaired),
          .gpu_targets = repaired.gpu_targets,
          .built_against = needs.compile.built_against,
          .linked_versions = repaired.linked_versions,
          .left_out = libraries_left_out(repaired),
          .built_with = needs.compile.built_with,
          .symbols = symbol_tree,
          .extras = needs.compile.extras,
          .stubs = workspace.save("stubs"),
          .held_secrets = held,
          .findings = findings,
          .packaged = packaged_libraries(repaired, *environment, adapter),
          .hooks = needs.compile.hooks};
}

}  // namespace felloe::jobs
