#include "repair/checks.hpp"

#include <algorithm>

#include "audit/gpu.hpp"
#include "base/error.hpp"

namespace felloe::repair {
namespace {

using linkage::Binary;
using linkage::Format;
using linkage::Link;
using linkage::Report;
using linkage::Source;
using linkage::Supplied;
using linkage::Trait;

// `visit` also gets the file that the link leads to, or null.
void for_each_link(const linkage::Graph& graph,
                   const std::function<void(const Link&, const Binary*)>& visit) {
  for (const linkage::Load& load : graph.loads) {
    for (const linkage::Object& object : load.objects) {
      for (const Link& link : object.links) {
        const linkage::Object* target = load.target(link);
        if (link.concerns_wheel) visit(link, target == nullptr ? nullptr : target->binary);
      }
    }
  }
}

// Nothing for a library of the wheel or the system, or one that is bundled.
std::optional<Supplied> left_outside(const std::string& name, Source source,
                                     const Binary* library) {
  using Way = Supplied::Way;
  if (source == Source::driver) return Supplied{Way::driver, name};
  if (source == Source::excluded) return Supplied{Way::excluded, name};
  if (library == nullptr) return std::nullopt;
  const std::uint64_t size = library->bytes.size();
  if (source == Source::site) return Supplied{Way::site, name, library->file, "", size};
  if (source == Source::distribution) {
    return Supplied{Way::from_wheel, name, library->distribution, "", size};
  }
  return std::nullopt;
}

void warn_of_bundled(const Format& format, const std::string& name, bool includes,
                     Strings& warnings) {
  if (const auto hidden = format.trait(name, Trait::dispatcher); hidden && !includes) {
    warnings.push_back(
        fmt::format("{} opens {} at run time; add what it needs with --include "
                    "(repair.include in a recipe)",
                    name, *hidden));
  }
  if (const auto tie = format.trait(name, Trait::host_bound)) {
    warnings.push_back(fmt::format("{} is bundled, but {}", name, *tie));
  }
}

Strings check_gpu_code(const Format& format, const linkage::Graph& graph, const Strings& wanted,
                       Strings& warnings) {
  std::vector<const Binary*> binaries = graph.shipped();
  if (wanted.empty() && !format.conventions().lists_bundled_gpu_code) {
    std::erase_if(binaries, [&](const Binary* binary) { return !audit::is_own(format, *binary); });
  }
  const audit::GpuSurvey survey = audit::survey_gpu_code(format, binaries, !wanted.empty());
  for (const std::string& problem : survey.unreadable) {
    warnings.push_back("cannot read the GPU code of " + problem);
  }
  if (const Strings missing = audit::missing_gpu_targets(survey.files, wanted); !missing.empty()) {
    linkage::refuse("a GPU target is missing", missing,
                    "name it to the compiler, as with CMAKE_CUDA_ARCHITECTURES or --offload-arch");
  }
  gpu::Code all;
  for (const audit::GpuFile& file : survey.files) all.add(file.code);
  Strings targets;
  for (const gpu::Target& target : all.targets) targets.push_back(target.name);
  return targets;
}

}  // namespace

void refuse_pure_wheel(const Format& format, const Strings& warnings) {
  linkage::refuse(
      fmt::format("it has no {} library or program to repair", format.conventions().system_name),
      warnings, "a pure Python wheel needs no repair; --allow-pure-python-wheel lets it through");
}

void note_libraries(const Format& format, const linkage::WheelLinkage& links,
                    const linkage::Graph& graph, bool includes, Report& report) {
  std::set<std::pair<Source, std::string>> noted;
  for_each_link(graph, [&](const Link& link, const Binary* library) {
    const std::string name(linkage::base_name(link.name));
    if (!noted.emplace(link.source, format.library_key(name)).second) return;
    if (auto supplied = left_outside(name, link.source, library)) {
      report.supplied.push_back(std::move(*supplied));
    }
    if (library == nullptr) return;
    if (link.source == Source::outside) warn_of_bundled(format, name, includes, report.warnings);
    links.check_library(link, *library, report);
  });
}

GpuUse check_gpu_use(const Format& format, const linkage::Graph& graph, const Strings& wanted,
                     Strings& warnings) {
  if (graph.loads.empty()) return {};
  GpuUse use{check_gpu_code(format, graph, wanted, warnings)};
  std::set<std::string_view> seen;
  for_each_link(graph, [&](const Link& link, const Binary*) {
    const bool driver = link.source == Source::driver;
    use.links_gpu |=
        driver || (seen.insert(link.name).second && format.trait(link.name, Trait::gpu));
    use.links_driver |= driver && link.kind != linkage::LinkKind::on_first_use;
  });
  return use;
}

}  // namespace felloe::repair
