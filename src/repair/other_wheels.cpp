#include "repair/other_wheels.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "wheel/version.hpp"

namespace felloe::repair {
namespace {

using linkage::LinkedWheel;
using linkage::Supplier;
using wheel::Requirement;

std::vector<LinkedWheel> find_linked(const linkage::Suppliers& suppliers,
                                     const linkage::Report& report) {
  std::vector<LinkedWheel> linked;
  for (const Supplier& supplier : suppliers.found) {
    const linkage::Distribution& other = supplier.distribution;
    Strings libraries;
    for (const linkage::Supplied& library : report.supplied) {
      if (library.way == linkage::Supplied::Way::from_wheel && library.source == other.name())
        libraries.push_back(library.name);
    }
    std::ranges::sort(libraries);
    if (!libraries.empty())
      linked.push_back({other.name(), other.version(), supplier.through, libraries});
  }
  std::ranges::sort(linked, {}, &LinkedWheel::distribution);
  return linked;
}

// The libraries that each requirement of the wheel brings. Those in that distribution itself come
// first, so that a message names one of them.
std::map<std::string, Strings> libraries_by_requirement(const std::vector<LinkedWheel>& linked) {
  std::map<std::string, Strings> brought;
  for (const LinkedWheel& other : linked) {
    Strings& all = brought[other.through];
    all.insert(other.distribution == other.through ? all.begin() : all.end(),
               other.libraries.begin(), other.libraries.end());
  }
  return brought;
}

bool any_allows(const std::vector<Requirement>& requirements, const std::string& version) {
  return std::ranges::any_of(requirements, [&](const auto& one) { return one.allows(version); });
}

void check_requirements(const std::vector<Requirement>& requirements,
                        const linkage::Distribution& other, const Strings& libraries,
                        Strings& warnings) {
  if (std::ranges::none_of(requirements, &Requirement::is_unconditional)) {
    warnings.push_back(fmt::format("only an extra requires {}, so a plain install lacks {}",
                                   other.name(), libraries[0]));
  }
  const CompatibleVersions compatible(other.name(), other.version(), libraries);
  const bool is_allowed = any_allows(requirements, other.version());
  // An installer holds to all requirements on one name, so a single bounded one is enough.
  const auto is_bounded = [&](const Requirement& one) { return compatible.contain_all_of(one); };
  if (is_allowed && std::ranges::any_of(requirements, is_bounded)) return;
  warnings.push_back(fmt::format(
      "it takes {} from {} {}, but its requirement \"{}{}\" {}\nhint: require \"{}\" (in a recipe: "
      "wheel.replace-requires)",
      libraries[0], other.name(), other.version(), other.name(), requirements.at(0).specifier,
      is_allowed ? "also allows versions that may not fit" : "rules that version out",
      compatible.requirement()));
}

}  // namespace

CompatibleVersions::CompatibleVersions(std::string name, const std::string& version,
                                       const Strings& libraries)
    : name_(std::move(name)) {
  auto release = wheel::Version::try_parse(version).value_or(wheel::Version{}).release;
  release.resize(2);
  major_ = release[0];
  minor_ = release[1];
  are_numbered_ = std::ranges::all_of(libraries, [](const std::string& library) {
    return glob_match_any({"*.so.[0-9]*", "*_[0-9]*.dll"}, to_lower(library));
  });
}

std::string CompatibleVersions::requirement() const {
  if (!are_numbered_) return fmt::format("{}=={}.{}.*", name_, major_, minor_);
  return fmt::format("{}>={}.{},<{}", name_, major_, minor_, major_ + 1);
}

bool CompatibleVersions::contain_all_of(const Requirement& requirement) const {
  if (!requirement.url.empty()) return true;
  Strings outside;
  if (minor_ > 0) {
    outside.push_back(fmt::format("{}.{}.999", major_, minor_ - 1));
  } else if (major_ > 0) {
    outside.push_back(fmt::format("{}.999", major_ - 1));
  }
  if (!are_numbered_) outside.push_back(fmt::format("{}.{}", major_, minor_ + 1));
  // The next major release of a distribution such as nvidia-cublas-cu12 gets another name.
  if (!name_.ends_with(std::to_string(major_))) outside.push_back(std::to_string(major_ + 1));
  return std::ranges::none_of(outside, [&](const auto& one) { return requirement.allows(one); });
}

std::vector<LinkedWheel> check_other_wheels(const wheel::Wheel& wheel, const Target& target,
                                            const linkage::Suppliers& suppliers,
                                            linkage::Report& report) {
  std::vector<LinkedWheel> linked = find_linked(suppliers, report);
  for (const LinkedWheel& other : linked) {
    if (!other.through.empty()) continue;
    const CompatibleVersions compatible(other.distribution, other.version, other.libraries);
    throw Error(fmt::format("it takes {} from {}, but no Requires-Dist names that",
                            other.libraries[0], other.distribution),
                fmt::format("add \"{}\" to the project's dependencies", compatible.requirement()));
  }
  for (const Supplier& supplier : suppliers.found) {
    const std::string& name = supplier.distribution.name();
    const bool is_used = std::ranges::any_of(linked, [&](const LinkedWheel& other) {
      return other.distribution == name || other.through == name;
    });
    if (supplier.is_named && !is_used)
      report.warnings.push_back("the wheel links to no library of " + name);
  }
  for (const auto& [name, libraries] : libraries_by_requirement(linked)) {
    if (const Supplier* supplier = suppliers.find(name)) {
      check_requirements(linkage::requirements_on(wheel, target, name), supplier->distribution,
                         libraries, report.warnings);
    }
  }
  return linked;
}

std::map<std::string, std::string> linked_versions(const wheel::Wheel& wheel, const Target& target,
                                                   const linkage::Suppliers& suppliers,
                                                   const std::vector<LinkedWheel>& linked) {
  std::map<std::string, std::string> versions;
  for (const LinkedWheel& other : linked) {
    const Supplier* supplier = suppliers.find(other.through);
    if (supplier == nullptr) continue;
    const std::string& version = supplier->distribution.version();
    if (any_allows(linkage::requirements_on(wheel, target, other.through), version))
      versions[other.through] = version;
  }
  return versions;
}

}  // namespace felloe::repair
