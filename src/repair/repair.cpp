#include "repair/repair.hpp"

#include <algorithm>

#include "audit/binding.hpp"
#include "audit/python_abi.hpp"
#include "base/error.hpp"
#include "repair/checks.hpp"
#include "repair/python_files.hpp"
#include "repair/relink.hpp"
#include "repair/strip.hpp"
#include "repair/windows/repair.hpp"

namespace felloe::repair {
namespace {

using audit::Load;
using audit::Policy;
using audit::Source;

// "manylinux_2_28" leaves the architecture to the wheel.
std::string full_platform(const std::string& platform, const std::string& architecture) {
  const bool bare = !platform.empty() && !audit::target_of_tag(platform);
  const std::string full = platform + "_" + architecture;
  return bare && (platform == "linux" || audit::find_policy(full)) ? full : platform;
}

audit::SearchOptions search_options(const RepairOptions& options) {
  return {.library_path = options.library_path,
          .system_path = options.system_path,
          .sysroot = options.sysroot,
          .origins = options.hermetic ? std::optional(options.origins) : std::nullopt,
          .site_folders = options.site_folders,
          .exclude = options.exclude};
}

// A distribution is most likely where the build found its libraries.
std::vector<fs::path> distribution_folders(const audit::Contents& contents,
                                           const RepairOptions& options) {
  std::vector<fs::path> folders = options.site_packages;
  folders.insert(folders.end(), options.library_path.begin(), options.library_path.end());
  for (const auto& binary : contents.binaries) {
    for (const std::string& entry : audit::search_path_of(binary->linking())) {
      if (entry.starts_with('/')) folders.emplace_back(entry);
    }
  }
  return folders;
}

void list_for_preloading(const Load& load, std::size_t index, const fs::path& site_packages,
                         std::set<std::size_t>& seen, Strings& libraries) {
  if (index == audit::no_object || !seen.insert(index).second) return;
  const audit::Object& object = load.objects[index];
  for (const audit::Link& link : object.links) {
    list_for_preloading(load, link.object, site_packages, seen, libraries);
  }
  if (object.source == Source::distribution) {
    libraries.push_back(object.binary->installed.lexically_relative(site_packages));
  }
}

void preload(wheel::Wheel& wheel, const audit::Contents& contents, const std::vector<Load>& loads,
             Strings& warnings) {
  for (const Load& load : loads) {
    Strings libraries;
    std::set<std::size_t> seen;
    list_for_preloading(load, 0, contents.installation.site_packages(), seen, libraries);
    const std::string& member = load.objects[0].binary->member;
    if (!libraries.empty() && !add_preloading(wheel, member, libraries)) {
      warnings.push_back(member + " is in no package that could preload for it");
    }
  }
}

[[noreturn]] void refuse_policy(const std::vector<audit::Demand>& demands, const Policy& policy,
                                const std::optional<Policy>& oldest, bool asked) {
  Strings details;
  for (const audit::Demand& demand : demands) {
    if (demand.rank > policy.rank()) details.push_back(demand.describe());
  }
  const std::string fallback = oldest ? oldest->tag() : policy.target().linux_tag();
  refuse(asked ? "it cannot be " + policy.tag() : "it fits no policy", details,
         "build these with an older toolchain, or ask for " + fallback);
}

void choose_tags(const wheel::Wheel& wheel, const std::vector<Load>& loads,
                 const audit::Target& target, const std::optional<Policy>& asked,
                 const RepairOptions& options, RepairResult& result) {
  std::vector<audit::Demand> demands = audit::find_demands(loads, target);
  if (options.may_edit) demands = audit::lasting(std::move(demands));
  const Strings& claimed = wheel.name().platform_tags;
  Strings named = claimed;
  if (asked) named.push_back(asked->tag());
  const auto oldest = audit::oldest_policy(demands, target, named);
  if (!oldest || (asked && asked->rank() < oldest->rank())) {
    refuse_policy(demands, asked.value_or(audit::policies_for(target).back()), oldest,
                  asked.has_value());
  }
  const Policy lowest = asked && options.only_platform ? *asked : *oldest;
  std::set<std::string> tags;
  for (const Policy& policy : {lowest, asked.value_or(lowest)}) {
    for (const std::string& tag : policy.tags()) tags.insert(tag);
  }
  for (const std::string& tag : claimed) {
    const auto policy = audit::find_policy(tag);
    if (!policy || policy->target() != target) continue;
    if (policy->rank() < oldest->rank()) {
      result.warnings.push_back(fmt::format("it was tagged {}, which it does not fit", tag));
    } else if (!options.only_platform) {
      tags.insert(tag);
    }
  }
  result.platforms.assign(tags.begin(), tags.end());
  result.oldest_policy = lowest.tag();
}

RepairResult without_binaries(const wheel::Wheel& wheel, const audit::Contents& contents,
                              const RepairOptions& options) {
  if (!options.allow_no_binaries) {
    refuse("it has no Linux library or program to repair", contents.warnings,
           "a pure Python wheel needs no repair; --allow-pure-python-wheel lets it through");
  }
  RepairResult result{.platforms = wheel.name().platform_tags, .warnings = contents.warnings};
  std::ranges::sort(result.platforms);
  result.oldest_policy = result.platforms.front();
  return result;
}

RepairResult repair_contents(wheel::Wheel& wheel, audit::Contents& contents,
                             const RepairOptions& options) {
  const audit::Target& target = contents.target;
  const std::string platform = full_platform(options.platform, target.architecture);
  bool portable = !platform.starts_with("linux_");
  std::optional<Policy> asked;
  if (portable && !platform.empty()) asked = audit::policy_for(platform);
  if (audit::policies_for(target).empty()) fail("no policy covers {}", target.architecture);
  if (asked && asked->target() != target) fail("its binaries are not for {}", platform);

  std::list<audit::Distribution> others;
  for (const std::string& source : options.from_wheels) {
    others.emplace_back(source, distribution_folders(contents, options), target,
                        contents.installation);
  }
  audit::Loader loader(contents.installation, asked.value_or(audit::policies_for(target).back()),
                       search_options(options));
  const std::string folder = wheel.name().distribution + options.folder_suffix;
  Included included = include_files(wheel, options.include, folder, contents, loader);
  std::vector<const audit::Binary*> binaries;
  for (const auto& binary : contents.binaries) binaries.push_back(binary.get());
  binaries.insert(binaries.end(), included.binaries.begin(), included.binaries.end());
  if (binaries.empty()) return without_binaries(wheel, contents, options);

  const std::vector<Load> loads = loader.load_all(binaries);
  if (const Strings failures = audit::load_failures(loads); !failures.empty()) {
    refuse("its libraries cannot all be loaded", failures,
           options.hermetic
               ? "add the library to the build's environment, or exclude it"
               : "add the library's folder to LD_LIBRARY_PATH, say who supplies it with "
                 "--from-wheel or --exclude, or --ignore a file that is only data");
  }
  RepairResult result{.supplied = included.supplied, .warnings = contents.warnings};
  note_libraries(loads, options, result);
  std::map<std::string, std::string> versions;
  for (const audit::Distribution& other : others) versions[other.name()] = other.version();
  check_requirements(wheel, versions, result);
  for (const std::string& pattern : loader.unused_excludes()) {
    result.warnings.push_back(
        fmt::format("--exclude {} matches no library that is needed{}", pattern,
                    pattern.ends_with(".so") ? "; try " + pattern + "*" : ""));
  }
  if (portable && std::ranges::count(result.supplied, Supplied::Way::site, &Supplied::way) != 0) {
    portable = false;
    if (asked) result.warnings.push_back("it depends on the site, so it is not " + platform);
  }
  if (portable) {
    choose_tags(wheel, loads, target, asked, options, result);
  } else {
    result.platforms = {result.oldest_policy = target.linux_tag()};
  }
  check_binaries(loads, options, result);
  check_shared_members(loads, result);
  for (const audit::Findings& findings :
       {audit::check_module_suffixes(wheel.name(), contents),
        audit::check_stable_abi(wheel.name(), contents),
        audit::check_bindings(loads, loader.machine(), audit::find_policy(result.oldest_policy))}) {
    for (const audit::Finding& finding : findings) {
      result.warnings.push_back(finding.file + " " + finding.message);
    }
  }

  relink(wheel, {contents, loads, options, folder, included.folders, portable}, result);
  if (options.preload) preload(wheel, contents, loads, result.warnings);
  if (options.update_tags) wheel.set_platform_tags(result.platforms);
  result.platforms = wheel.name().platform_tags;
  std::ranges::sort(result.platforms);
  std::ranges::stable_sort(result.supplied, {}, &Supplied::way);
  return result;
}

}  // namespace

RepairResult repair(wheel::Wheel& wheel, const RepairOptions& options) {
  return within(wheel.path().filename().string(), [&] {
    if (windows::applies(wheel, options)) return windows::repair(wheel, options);
    const std::string& platform = options.platform;
    const auto wanted = audit::target_of_tag(platform);
    const auto read = [&] {
      // linux_* names no C library.
      return audit::Contents(wheel, platform.starts_with("linux_") ? std::nullopt : wanted,
                             options.ignore);
    };
    audit::Contents contents = read();
    if (wanted && wanted->architecture != contents.target.architecture) {
      fail("its binaries are for {}, not for {}", contents.target.architecture, platform);
    }
    const auto tagged = audit::target_of_tag(wheel.name().platform_tags.front());
    const std::string& architecture = contents.target.architecture;
    if (!wanted && tagged && tagged->architecture != architecture) {
      throw Error(
          fmt::format("it is tagged for {}, but its binaries are for {}", tagged->architecture,
                      architecture),
          fmt::format("if the tag is wrong, give --plat a tag that ends in _{}", architecture));
    }
    if (!options.strip) return repair_contents(wheel, contents, options);
    Stripper stripper(options.strip_program);
    stripper.strip_members(wheel, contents);
    RepairOptions stripping = options;
    stripping.prepare_library = [&](const fs::path& file) {
      return stripper.strip(options.prepare_library ? options.prepare_library(file) : file, file);
    };
    audit::Contents stripped = read();
    RepairResult result = repair_contents(wheel, stripped, stripping);
    extend(result.warnings, stripper.warnings());
    return result;
  });
}

}  // namespace felloe::repair
