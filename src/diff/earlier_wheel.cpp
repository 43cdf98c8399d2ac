#include "diff/earlier_wheel.hpp"

#include <algorithm>
#include <tuple>

#include "base/error.hpp"
#include "base/glob.hpp"
#include "base/interrupt.hpp"
#include "linkage/elf/policy.hpp"
#include "tools/pip.hpp"
#include "wheel/requirement.hpp"
#include "wheel/version.hpp"

namespace felloe::diff {
namespace {

using wheel::Version;
using wheel::WheelName;

Version version_of(const WheelName& name) {
  return Version::parse(name.version);
}

// The greater, the more nearly the new wheel takes the candidate's place.
auto likeness(const WheelName& candidate, const WheelName& wheel) {
  const Version version = version_of(candidate);
  const Version own = version_of(wheel);
  const bool same_name =
      wheel::normalize_name(candidate.distribution) == wheel::normalize_name(wheel.distribution);
  const auto target = oldest_target_of(candidate);
  const Series oldest = target ? target->oldest.value_or(Series{}) : Series{};
  return std::tuple(same_name, version.local == own.local,
                    version.without_local() < own.without_local(), version, target.has_value(),
                    candidate.abi_tags == wheel.abi_tags, has(candidate.abi_tags, "abi3"),
                    candidate.python_tags == wheel.python_tags, ~oldest.minor);
}

// Oldest first, since pip prefers the earlier ones and the oldest tag is the one that can be lost.
Strings platforms_like(const WheelName& wheel) {
  Strings platforms;
  if (const auto target = linkage::linux_target_of_tag(wheel.platform_tags.front())) {
    for (const linkage::Policy& policy : linkage::policies_for(*target))
      extend(platforms, policy.tags());
  }
  extend(platforms, wheel.platform_tags);
  return platforms;
}

Strings pip_options(const WheelName& wheel) {
  Strings options;
  // A pure wheel may take the place of one with extension modules, such as this machine's.
  if (has(wheel.platform_tags, "any")) return options;
  for (const std::string& platform : platforms_like(wheel))
    extend(options, {"--platform", platform});
  if (const auto python = oldest_python_of(wheel))
    extend(options, {"--python-version", python->text(), "--implementation", "cp"});
  for (const std::string& abi : wheel.abi_tags) {
    if (abi.starts_with("cp")) extend(options, {"--abi", abi});
  }
  return options;
}

}  // namespace

bool names_release_by_path(const std::string& release) {
  return release.ends_with(".whl") || release.find_first_of("/\\") != std::string::npos;
}

std::optional<Target> oldest_target_of(const WheelName& wheel) {
  std::optional<Target> oldest;
  for (const std::string& tag : wheel.platform_tags) {
    const auto target = Target::from_tag(tag);
    if (!target) continue;
    if (!oldest || !oldest->oldest || (target->oldest && target->oldest < oldest->oldest))
      oldest = target;
  }
  return oldest;
}

std::optional<Series> oldest_python_of(const WheelName& wheel) {
  std::optional<Series> oldest;
  for (const std::string& tag : wheel.python_tags) {
    const auto python = tag.starts_with("cp3") ? Series::parse("3." + tag.substr(3)) : std::nullopt;
    if (python && (!oldest || python < oldest)) oldest = python;
  }
  return oldest;
}

bool are_for_one_machine(const WheelName& one, const WheelName& other) {
  if (has(one.platform_tags, "any") || has(other.platform_tags, "any")) return true;
  const auto first = oldest_target_of(one);
  const auto second = oldest_target_of(other);
  if (!first || !second) return one.platform_tags == other.platform_tags;
  return first->os == second->os && first->arch_name() == second->arch_name() &&
         first->libc == second->libc;
}

fs::path choose_earlier_wheel(const fs::path& path, const WheelName& wheel) {
  std::vector<fs::path> files{path};
  if (fs::is_directory(path)) {
    files.clear();
    for (const std::string& name : find_matches(path, "**/*.whl")) files.push_back(path / name);
  }
  const auto name_of_file = [](const fs::path& file) {
    return WheelName::parse(file.filename().string());
  };
  std::erase_if(
      files, [&](const fs::path& file) { return !are_for_one_machine(name_of_file(file), wheel); });
  if (files.empty()) fail("{} has no wheel for {}", path, join(wheel.platform_tags, "."));
  return *std::ranges::max_element(
      files, {}, [&](const fs::path& file) { return likeness(name_of_file(file), wheel); });
}

fs::path download_earlier_wheel(const std::string& release, const WheelName& wheel,
                                const fs::path& folder) {
  auto requirement = wheel::Requirement::parse(release);
  const Version own = version_of(wheel);
  if (requirement.specifier.empty()) requirement.specifier = "<" + own.without_local().text();
  const Strings options = pip_options(wheel);
  fs::path file = tools::download_wheel(requirement.text(), options, folder / "newest");

  // pip takes the greatest local version, which may be another variant, as +rocm is to +cu129.
  Version found = version_of(WheelName::parse(file.filename().string()));
  if (found.local == own.local || contains(requirement.specifier, "+")) return file;
  found.local = own.local;
  requirement.specifier = "===" + found.text();
  try {
    return tools::download_wheel(requirement.text(), options, folder / "variant");
  } catch (const Error&) {
    check_interrupt();
    return file;  // that release did not have this variant
  }
}

}  // namespace felloe::diff
