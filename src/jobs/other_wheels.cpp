#include "jobs/other_wheels.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "jobs/built_against.hpp"
#include "jobs/requirements.hpp"
#include "linkage/format.hpp"
#include "linkage/suppliers.hpp"

namespace felloe::jobs {
namespace {

using wheel::Requirement;

// The last of the "NAME==VERSION" that has this name.
std::optional<Requirement> pin_of(const std::string& name, const Strings& pins) {
  const auto found = std::find_if(pins.rbegin(), pins.rend(), [&](const std::string& pin) {
    return pin.starts_with(name + "==");
  });
  return found == pins.rend() ? std::nullopt : Requirement::try_parse(*found);
}

// The version that the build had, else what the entry asks for, else what the wheel requires. The
// extras are the wheel's, since those decide what its users get.
std::string requirement_for(const std::string& entry, const Strings& pins,
                            const std::vector<Requirement>& declared) {
  const std::string name = wheel::requirement_name(entry);
  std::optional<Requirement> wanted = pin_of(name, pins);
  const bool is_bare_name = wheel::normalize_name(entry) == name;
  if (!wanted && is_bare_name)
    wanted = {.name = name, .specifier = declared.empty() ? "" : declared.back().specifier};
  if (!wanted) wanted = Requirement::try_parse(entry);
  if (!wanted) return entry;
  for (const Requirement& requirement : declared) {
    for (const std::string& extra : requirement.extras) {
      if (!has(wanted->extras, extra)) wanted->extras.push_back(extra);
    }
  }
  return wanted->text();
}

void add_entry(Strings& entries, const std::string& name) {
  if (std::ranges::count(entries, name, wheel::requirement_name) == 0) entries.push_back(name);
}

}  // namespace

std::map<std::string, repair::InstalledLibrary> installed_libraries(const wheel::Wheel& wheel,
                                                                    const Target& target,
                                                                    const fs::path& site_packages,
                                                                    const Strings& pins,
                                                                    const Strings& added) {
  const linkage::Format& format = linkage::format_for(target.os);
  const linkage::Suppliers required =
      linkage::find_suppliers(wheel, {.target = target,
                                      .named = added,
                                      .folders = {site_packages},
                                      .follows_all_requirements = true,
                                      .takes_any_version = true});
  std::map<std::string, repair::InstalledLibrary> libraries;
  for (const auto& [name, version] : installed_versions(site_packages)) {
    if (!pin_of(name, pins)) continue;
    const fs::path path = linkage::look_for_distribution(name, {site_packages}, "");
    if (path.empty()) continue;
    repair::InstalledLibrary library{name};
    if (const linkage::Supplier* supplier = required.find(name)) {
      const std::string through = supplier->is_named ? name : supplier->through;
      if (pin_of(through, pins)) library.through = through;
    }
    const linkage::Distribution distribution(path);
    for (const std::string& member : distribution.members()) {
      if (format.is_library_name(member)) libraries[member] = library;
    }
  }
  return libraries;
}

Strings other_wheel_entries(const Strings& from_wheels, const repair::BuiltLibraries& built) {
  Strings entries = from_wheels;
  for (const auto& [folder, name] : built.supplied_folders) add_entry(entries, name);
  return entries;
}

void install_other_wheels(const FinishJob::Spec& spec, const CompileJob::Output& compiled,
                          const wheel::Wheel& wheel, const environment::Environment& environment,
                          const Resources& resources, repair::RepairOptions& options) {
  const Target& target = spec.setup.settings.target;
  Strings entries = other_wheel_entries(spec.repair.from_wheels, compiled.libraries);
  // The recipe may have added a requirement that the compiled wheel lacked.
  for (const std::string& name : compiled.libraries.kept_from) {
    const auto declared = linkage::requirements_on(wheel, target, name);
    if (std::ranges::any_of(declared, &Requirement::is_unconditional)) add_entry(entries, name);
  }
  if (entries.empty()) return;
  log_stage("installing " + join(entries, ", "));
  Strings lines;
  for (const std::string& entry : entries) {
    const std::string name = wheel::requirement_name(entry);
    const auto declared = linkage::requirements_on(wheel, target, name);
    lines.push_back(requirement_for(entry, compiled.requirements, declared));
    if (has(spec.repair.from_wheels, entry) || !declared.empty())
      options.from_wheels.push_back(name);
  }

  const fs::path folder = environment.request().work / "others";
  const fs::path site = folder / "site";
  tools::Venv venv = environment.make_venv(environment.python(), folder);
  Strings install_options = environment.target_install_arguments();
  extend(install_options, {"--target", site});
  Requirements(venv, spec.setup, resources)
      .install_for_repair(lines, compiled.built_against, install_options, site);
  options.site_packages = {site};

  // Where the recipe has removed the requirement, its libraries are bundled like any other.
  for (const auto& [below, name] : compiled.libraries.supplied_folders) {
    if (has(options.from_wheels, name)) continue;
    options.library_path.push_back(site / below);
    options.origins.push_back(site);
  }
}

Strings version_mismatches(const Variables& linked, const Variables& found, std::string_view use) {
  Strings warnings;
  for (const auto& [name, version] : linked) {
    const auto other = found.find(name);
    if (other == found.end() || other->second == version) continue;
    warnings.push_back(fmt::format("it was linked to {} {}, but {} against {}", name, version, use,
                                   other->second));
  }
  return warnings;
}

}  // namespace felloe::jobs
