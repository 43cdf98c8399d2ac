#include "audit/windows/audit.hpp"

#include <algorithm>

#include "audit/windows/checks.hpp"
#include "audit/windows/names.hpp"
#include "audit/windows/packages.hpp"
#include "base/error.hpp"

namespace felloe::audit::windows {
namespace {

Space measure(const Graph& graph) {
  Space space = measure_space(graph.wheel(), Contents(graph.wheel(), std::nullopt, {"*"}));
  std::map<std::string, std::uint64_t> kinds(space.kinds.begin(), space.kinds.end());
  for (const Image& image : graph.images()) {
    if (image.source != Source::wheel) continue;
    std::uint64_t rest = image.pe.bytes().size();
    kinds["other files"] -= std::min(rest, kinds["other files"]);
    for (const pe::Section& section : image.pe.sections()) {
      const char* kind = gpu::is_code_section(section.name)        ? "GPU code"
                         : section.name.starts_with(".debug")      ? "debug information"
                         : (section.flags & pe::scn::execute) != 0 ? "machine code"
                                                                   : nullptr;
      if (kind == nullptr || section.file_size > rest) continue;
      kinds[kind] += section.file_size;
      rest -= section.file_size;
    }
    kinds["data in binaries"] += rest;
  }
  std::erase_if(kinds, [](const auto& kind) { return kind.second == 0; });
  space.kinds.assign(kinds.begin(), kinds.end());
  std::ranges::stable_sort(space.kinds, std::greater(),
                           [](const auto& kind) { return kind.second; });
  return space;
}

// Code anywhere in the package may add a folder, so this is no certain fault.
void check_reach(const Graph& graph, Findings& findings) {
  const Packages packages(graph.wheel(), {});
  for (const Image* root : graph.roots()) {
    if (!root->is_module() && root->pe.is_library()) continue;
    const auto init = root->is_module() ? packages.hook_of(*root) : std::nullopt;
    for (const Image* image : closure(*root)) {
      if (image->source == Source::outside || image->folder() == root->folder() ||
          (init && packages.reaches(*init, *image, graph))) {
        continue;
      }
      findings.push_back(
          {"unreachable-library", Level::warning, root->member,
           fmt::format("needs {}, but nothing is seen to make Windows look there", image->member)});
      break;
    }
  }
}

void list_needs(const Graph& graph, Audit& audit) {
  std::set<std::string> noted;
  for (const Image& image : graph.images()) {
    if (!image.shipped()) continue;
    Strings needed;
    for (const Edge& edge : image.edges) {
      needed.push_back(edge.name);
      if (edge.source == Source::wheel || !noted.insert(dll_key(edge.name)).second) continue;
      std::string place;
      if (edge.target != nullptr) {
        place = edge.target->shipped() ? edge.target->file.string() : edge.target->distribution;
      }
      audit.needs.push_back({dll_key(edge.name), edge.source, place, chain(image)});
      if (edge.source == Source::outside) {
        audit.findings.push_back(
            {"outside-library", Level::error, image.name(),
             fmt::format("needs {}, which `felloe repair` would bundle from {}", edge.name,
                         edge.target->file.parent_path())});
      }
    }
    if (dll_kind(image.file_name(), Kind::openmp)) audit.openmp_runtimes.push_back(image.name());
    if (image.source == Source::wheel) {
      audit.binaries.push_back(
          {.name = image.member, .size = image.pe.bytes().size(), .needed = needed});
    }
  }
}

}  // namespace

Audit audit_wheel(const wheel::Wheel& wheel, const AuditOptions& options) {
  Graph graph(wheel, {.search_path = options.dll_path,
                      .exclude = options.search.exclude,
                      .ignore = options.ignore,
                      .from_wheels = options.from_wheels,
                      .site_packages = options.site_packages});
  graph.resolve();
  Audit audit{.name = wheel.name(), .file_name = wheel.path().filename().string()};
  audit.target.architecture = audit.tag = audit.repaired_tag = audit.symbols_tag = graph.platform();
  audit.findings = check(graph);
  list_needs(graph, audit);
  check_reach(graph, audit.findings);
  audit.gpu = gpu_files(graph, !options.gpu_targets.empty(), audit.findings);
  for (const std::string& text : missing_gpu_targets(audit.gpu, options.gpu_targets)) {
    audit.findings.push_back({"gpu-target", Level::error, "", text});
  }
  std::ranges::stable_sort(audit.findings, std::greater(), &Finding::level);
  // Its modules are for another system: that is no pure wheel, and there is nothing to describe.
  if (audit.pure() && !audit.findings.empty() && audit.findings[0].id == "wrong-tag") {
    fail("{} {}", audit.findings[0].file, audit.findings[0].message);
  }
  audit.space = measure(graph);
  return audit;
}

}  // namespace felloe::audit::windows
