#include "audit/audit.hpp"

#include <algorithm>

#include "audit/expected_libraries.hpp"
#include "base/error.hpp"
#include "linkage/format.hpp"
#include "linkage/wheel_linkage.hpp"

namespace felloe::audit {
namespace {

using linkage::Binary;
using linkage::Finding;
using linkage::Findings;
using linkage::Format;
using linkage::Level;
using linkage::Source;
using linkage::StringAbi;

void sort_findings(Findings& findings) {
  std::ranges::stable_sort(findings, std::greater(), &Finding::level);
}

BinaryFacts facts_of(const Binary& binary) {
  return {binary.member,       binary.bytes.size(),
          binary.string_abi(), binary.wants_executable_stack(),
          binary.needed(),     binary.search_path()};
}

std::string place_of(const linkage::Load& load, const linkage::Link& link) {
  const linkage::Object* library = load.target(link);
  if (library != nullptr && link.source == Source::outside) return library->binary->file;
  if (link.source != Source::distribution) return {};
  return library != nullptr ? library->binary->distribution : link.remark;
}

std::vector<Need> list_needs(const Format& format, const linkage::Graph& graph) {
  std::vector<Need> needs;
  std::set<std::pair<std::string, std::string>> listed;
  graph.for_each_shipped([&](const linkage::Load& load, const linkage::Object& object) {
    for (const linkage::Link& link : object.links) {
      if (link.source == Source::wheel) continue;
      const std::string name = format.library_key(link.name);
      const std::string place = place_of(load, link);
      if (listed.emplace(name, place).second) {
        needs.push_back({name, link.source, place, load.chain(object)});
      }
    }
  });
  return needs;
}

// One note for all libraries of distributions that are not at hand.
Findings note_unchecked_libraries(const linkage::Graph& graph) {
  std::set<std::string> libraries;
  std::set<std::string> suppliers;
  graph.for_each_shipped([&](const linkage::Load& load, const linkage::Object& object) {
    for (const linkage::Link& link : object.links) {
      if (link.source != Source::distribution || load.target(link) != nullptr) continue;
      if (!link.remark.empty()) suppliers.insert(link.remark);
      libraries.insert(link.name);
    }
  });
  if (libraries.empty()) return {};
  return {{"unchecked-library", Level::note, "",
           fmt::format("it takes {} from its requirements ({}); to check that, install those and "
                       "give --site-packages",
                       linkage::some_of({libraries.begin(), libraries.end()}),
                       linkage::some_of({suppliers.begin(), suppliers.end()}))}};
}

void examine_gpu_code(const Format& format, const std::vector<const Binary*>& binaries,
                      const Strings& wanted, Audit& audit) {
  GpuSurvey survey = survey_gpu_code(format, binaries, !wanted.empty());
  Findings& findings = audit.assessment.findings;
  for (const std::string& problem : survey.unreadable) {
    findings.push_back({"not-audited", Level::warning, "", "the GPU code of " + problem});
  }
  for (const std::string& line : missing_gpu_targets(survey.files, wanted)) {
    findings.push_back({"gpu-target", Level::error, "", line});
  }
  audit.gpu = std::move(survey.files);
}

Audit examine(const wheel::Wheel& wheel, const AuditOptions& options) {
  const Format& format = linkage::format_of_wheel(wheel.name());
  linkage::Suppliers suppliers;
  std::optional<ExpectedLibraries> expected;
  linkage::SearchOptions search = options.search;
  search.expected_supplier = [&](const Binary& user, const std::string& name, bool is_on_machine) {
    return expected ? expected->supplier_of(user, name, is_on_machine) : "";
  };
  const auto links = format.open(wheel, {.purpose = linkage::Purpose::audit,
                                         .ignore = options.ignore,
                                         .search = search,
                                         .windows = options.windows,
                                         .macos = options.macos});
  const std::vector<const Binary*> own = links->binaries();
  if (!own.empty()) {
    suppliers = linkage::find_suppliers(wheel, {.target = links->target(),
                                                .named = options.from_wheels,
                                                .folders = options.site_packages,
                                                .follows_all_requirements = true});
    for (const linkage::Supplier& supplier : suppliers.found)
      links->add_distribution(supplier.distribution);
    expected.emplace(wheel, links->target(), suppliers);
  }
  const linkage::Graph& graph = links->resolve();

  Audit audit{.name = wheel.name(),
              .file_name = wheel.path().filename().string(),
              .target = links->target(),
              .assessment = links->assess(options.cpu_level),
              .needs = list_needs(format, graph),
              .space = measure_space(wheel, own)};
  for (const Binary* binary : own) audit.binaries.push_back(facts_of(*binary));
  examine_gpu_code(format, format.conventions().lists_bundled_gpu_code ? graph.shipped() : own,
                   options.gpu_targets, audit);
  linkage::append(audit.assessment.findings, note_unchecked_libraries(graph));
  sort_findings(audit.assessment.findings);
  return audit;
}

const BinaryFacts* first_with(const Audit& audit, StringAbi abi) {
  const auto found = std::ranges::find(audit.binaries, abi, &BinaryFacts::string_abi);
  return found == audit.binaries.end() ? nullptr : &*found;
}

void compare_string_abis(Audit& audit, const Audit& other) {
  for (const StringAbi abi : {StringAbi::old, StringAbi::cxx11}) {
    const BinaryFacts* ours = first_with(audit, abi);
    const BinaryFacts* theirs = first_with(other, opposite(abi));
    if (ours == nullptr || theirs == nullptr) continue;
    audit.assessment.findings.push_back(linkage::mixed_string_abis(
        ours->name, abi, fmt::format("{} ({})", theirs->name, other.file_name)));
  }
}

void compare_openmp_runtimes(Audit& audit, const Audit& other) {
  const Strings& ours = audit.assessment.openmp_runtimes;
  const Strings& theirs = other.assessment.openmp_runtimes;
  if (ours.empty() || theirs.empty()) return;
  // A process loads only one library of each name.
  if (linkage::base_name(ours[0]) == linkage::base_name(theirs[0])) return;
  audit.assessment.findings.push_back({"openmp", Level::warning, "",
                                       fmt::format("its OpenMP runtime is {}, and that of {} is {}",
                                                   ours[0], other.file_name, theirs[0])});
}

}  // namespace

Audit audit_wheel(const wheel::Wheel& wheel, const AuditOptions& options) {
  return within(wheel.path().filename().string(), [&] { return examine(wheel, options); });
}

void compare_audits(std::vector<Audit>& audits) {
  for (Audit& audit : audits) {
    std::set<std::string> compared{wheel::normalize_name(audit.name.distribution)};
    for (const Audit& other : audits) {
      if (other.target == audit.target &&
          compared.insert(wheel::normalize_name(other.name.distribution)).second) {
        compare_string_abis(audit, other);
        compare_openmp_runtimes(audit, other);
      }
    }
    sort_findings(audit.assessment.findings);
  }
}

}  // namespace felloe::audit
