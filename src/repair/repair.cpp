#include "repair/repair.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "linkage/wheel_linkage.hpp"
#include "repair/checks.hpp"
#include "repair/include.hpp"
#include "repair/other_wheels.hpp"
#include "repair/strip.hpp"
#include "wheel/release_name.hpp"

namespace felloe::repair {
namespace {

using linkage::Format;
using linkage::WheelLinkage;

// A wheel that is tagged "any" becomes one of the platform that is asked for.
const Format& format_to_repair(const wheel::Wheel& wheel, const std::string& platform) {
  wheel::WheelName name = wheel.name();
  name.platform_tags.push_back(platform);
  return linkage::format_of_wheel(name);
}

linkage::OpenOptions open_options(const RepairOptions& options) {
  return {.purpose = linkage::Purpose::repair,
          .platform = options.platform,
          .ignore = options.ignore,
          .search = {.library_path = options.library_path,
                     .system_path = options.system_path,
                     .sysroot = options.sysroot,
                     .origins = options.hermetic ? std::optional(options.origins) : std::nullopt,
                     .site_folders = options.site_folders,
                     .exclude = options.exclude},
          .windows = options.windows,
          .macos = options.macos,
          .prepare_library = options.prepare_library,
          .make_companions = options.make_companions};
}

linkage::RepairRules rules_of(const wheel::Wheel& wheel, const RepairOptions& options) {
  return {.folder = wheel.name().distribution + options.folder_suffix,
          .only_platform = options.only_platform,
          .cpu_level = options.cpu_level,
          .executable_stack = options.executable_stack,
          .may_edit = options.may_edit,
          .preload = options.preload,
          .advise_on_platform = options.advise_on_platform};
}

linkage::Suppliers find_suppliers(const wheel::Wheel& wheel, const WheelLinkage& links,
                                  const RepairOptions& options) {
  Strings named = options.from_wheels;
  for (const fs::path& file : options.siblings) named.push_back(file.string());
  if (named.empty()) return {};
  std::vector<fs::path> folders = options.site_packages;
  for (const fs::path& folder : links.build_folders()) folders.push_back(folder);
  linkage::Suppliers suppliers = linkage::find_suppliers(wheel, {links.target(), named, folders});
  for (const fs::path& file : options.siblings) {
    const std::string name = wheel::ReleaseName::of_file(file.filename().string()).project;
    for (linkage::Supplier& supplier : suppliers.found) {
      if (supplier.distribution.name() == name) supplier.is_named = false;
    }
  }
  return suppliers;
}

RepairResult repair_links(wheel::Wheel& wheel, const Format& format,
                          const linkage::OpenOptions& opening, const RepairOptions& options) {
  const linkage::RepairRules rules = rules_of(wheel, options);
  linkage::Suppliers suppliers;
  linkage::Report report;
  const auto links = format.open(wheel, opening);
  suppliers = find_suppliers(wheel, *links, options);
  for (const linkage::Supplier& supplier : suppliers.found)
    links->add_distribution(supplier.distribution);
  include_files(wheel, format, *links->start_including(wheel, rules), options.include, report);

  const linkage::Graph& graph = links->resolve();
  links->check_loading(report);
  if (graph.loads.empty() && !options.allow_no_binaries) refuse_pure_wheel(format, report.warnings);
  note_libraries(format, *links, graph, !options.include.empty(), report);
  std::vector<linkage::LinkedWheel> linked;
  if (!graph.loads.empty()) linked = check_other_wheels(wheel, links->target(), suppliers, report);
  const linkage::ChosenTags tags = links->choose_tags(rules, report);
  const GpuUse gpu = check_gpu_use(format, graph, options.gpu_targets, report.warnings);

  links->relink(wheel, rules, report);
  if (!linked.empty()) linkage::write_linked_wheels(wheel, linked);
  if (options.update_tags && !tags.platforms.empty()) wheel.set_platform_tags(tags.platforms);

  RepairResult result{.platforms = wheel.name().platform_tags,
                      .oldest_policy = tags.oldest,
                      .binaries = graph.shipped().size(),
                      .supplied = std::move(report.supplied),
                      .linked_versions = linked_versions(wheel, links->target(), suppliers, linked),
                      .gpu_targets = gpu.targets,
                      .links_gpu = gpu.links_gpu,
                      .links_driver = gpu.links_driver,
                      .warnings = std::move(report.warnings)};
  std::ranges::sort(result.platforms);
  std::ranges::stable_sort(result.supplied, {}, &Supplied::way);
  return result;
}

// strip lays a file out anew, so it runs first, and the wheel is then read again.
RepairResult strip_and_repair(wheel::Wheel& wheel, const Format& format,
                              const RepairOptions& options) {
  linkage::OpenOptions opening = open_options(options);
  Stripper stripper(format, options.strip_program);
  const Strings members = format.open(wheel, opening)->members_to_strip();
  stripper.strip_members(wheel, members);
  opening.prepare_library = [&](const fs::path& file) {
    return stripper.strip(options.prepare_library ? options.prepare_library(file) : file, file);
  };
  RepairResult result = repair_links(wheel, format, opening, options);
  extend(result.warnings, stripper.warnings());
  return result;
}

}  // namespace

RepairResult repair(wheel::Wheel& wheel, const RepairOptions& options) {
  return within(wheel.path().filename().string(), [&] {
    const Format& format = format_to_repair(wheel, options.platform);
    if (options.strip) return strip_and_repair(wheel, format, options);
    return repair_links(wheel, format, open_options(options), options);
  });
}

}  // namespace felloe::repair
