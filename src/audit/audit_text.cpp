#include <algorithm>

#include "audit/audit.hpp"
#include "linkage/cpu_level.hpp"
#include "linkage/elf/policy.hpp"

namespace felloe::audit {
namespace {

using linkage::Demand;
using linkage::Finding;
using linkage::Level;
using linkage::no_policy;
using linkage::Source;

constexpr std::size_t brief = 3;

std::string verdict(const Audit& audit) {
  const auto count = [&](Level level, std::string_view word) {
    const auto found = std::ranges::count(audit.assessment.findings, level, &Finding::level);
    return found == 0 ? fmt::format("no {}s", word) : count_of(found, word);
  };
  return fmt::format("Verdict: {}, {}\n", count(Level::error, "error"),
                     count(Level::warning, "warning"));
}

std::string heading(const Audit& audit) {
  if (audit.pure()) {
    return fmt::format("{} has no {} library or program\n", audit.file_name,
                       linkage::format_for(audit.target.os).conventions().system_name);
  }
  // The words that scripts look for in auditwheel's output.
  std::string text = fmt::format("{}{} is consistent with the following platform tag: \"{}\"\n",
                                 verdict(audit), audit.file_name, audit.assessment.tag);
  if (audit.assessment.repaired_tag != audit.assessment.tag) {
    text += fmt::format("`felloe repair` can make it {}\n", audit.assessment.repaired_tag);
  }
  return text;
}

// The demands that rule out every policy, or a tag that the wheel claims.
std::vector<Demand> demands_that_matter(const Audit& audit) {
  std::size_t oldest_claimed = no_policy - 1;
  for (const std::string& tag : audit.name.platform_tags) {
    if (const auto policy = linkage::find_policy(tag))
      oldest_claimed = std::min(oldest_claimed, policy->rank());
  }
  std::vector<Demand> demands = audit.assessment.demands;
  std::erase_if(demands, [&](const Demand& demand) { return demand.rank <= oldest_claimed; });
  return demands;
}

std::string blockers(const Audit& audit, bool full) {
  const Strings& tags = audit.assessment.policy_tags;
  const std::vector<Demand> demands = full ? audit.assessment.demands : demands_that_matter(audit);
  std::string text;
  for (auto first = demands.begin(); first != demands.end();) {
    const auto end = std::find_if(first, demands.end(),
                                  [&](const Demand& demand) { return demand.rank != first->rank; });
    const std::size_t count = end - first;
    if (first->rank == no_policy) {
      text += "  no policy:\n";
    } else {
      text +=
          fmt::format("  not {}{}:\n", tags[first->rank - 1], first->rank > 1 ? " or older" : "");
    }
    const std::size_t shown = full ? count : std::min(count, brief);
    for (std::size_t i = 0; i < shown; ++i)
      text += "    " + (first + static_cast<long>(i))->describe() + "\n";
    if (shown < count) text += fmt::format("    and {} more (see -v)\n", count - shown);
    first = end;
  }
  return text;
}

std::string libraries(const Audit& audit) {
  std::string text;
  Strings system;
  for (const Need& need : audit.needs) {
    if (need.source == Source::system) {
      system.push_back(need.name);
    } else {
      text += fmt::format("  {:<13} {} → {}{}\n", name_of(need.source), join(need.chain, " → "),
                          need.name, need.place.empty() ? "" : " (" + need.place + ")");
    }
  }
  std::ranges::sort(system);
  if (!system.empty()) text += fmt::format("  {:<13} {}\n", "system", join(system, ", "));
  return text;
}

std::string gpu_code(const Audit& audit) {
  std::string text;
  for (const GpuFile& file : audit.gpu) {
    text += "  " + file.name + (file.code.cuda ? ", CUDA " + file.code.cuda->text() : "") + "\n";
    for (const gpu::Target& target : file.code.targets) {
      const std::string name = (target.kind == gpu::Kind::ptx ? "PTX " : "") + target.name;
      text += fmt::format("    {:<20} {:>9}\n", name, format_size(target.bytes));
    }
  }
  return text;
}

std::string space(const Space& space, bool full) {
  std::string text = fmt::format("  {} in the archive, {} unpacked\n", format_size(space.archive),
                                 format_size(space.unpacked));
  for (const auto& [kind, bytes] : space.kinds) {
    if (full || bytes * 100 >= space.unpacked) {
      text += fmt::format("  {:>9}  {}\n", format_size(bytes), kind);
    }
  }
  text += "  largest members, compressed:\n";
  for (std::size_t i = 0; i < space.largest.size() && (full || i < brief); ++i) {
    text += fmt::format("  {:>9}  {}\n", format_size(space.largest[i].compressed_size),
                        space.largest[i].name);
  }
  return text;
}

std::string findings(const linkage::Findings& all, bool full) {
  constexpr std::size_t most_of_a_kind = 5;
  std::string text;
  std::map<std::pair<std::string, Level>, std::size_t> counts;
  std::size_t hidden = 0;
  for (const Finding& finding : all) {
    const std::size_t most = finding.level == Level::note ? 1 : most_of_a_kind;
    if (++counts[{finding.id, finding.level}] > most && !full) {
      ++hidden;
      continue;
    }
    text += fmt::format("  {} [{}] {}\n", finding.level, finding.id, finding.line());
  }
  return hidden == 0 ? text : text + fmt::format("  and {} more of these kinds (see -v)\n", hidden);
}

}  // namespace

std::string render(const Audit& audit, bool full) {
  std::string text = heading(audit);
  const auto section = [&](std::string_view title, const std::string& body) {
    if (!body.empty()) text += fmt::format("\n{}\n{}", title, body);
  };
  section("Findings", findings(audit.assessment.findings, full));
  section("Tags that it does not fit", blockers(audit, full));
  section("Libraries", libraries(audit));
  if (const auto level = audit.assessment.cpu_level) {
    section("CPU level", "  " + linkage::cpu_level_name(*level) + "\n");
  }
  section("GPU code", gpu_code(audit));
  section("Size", space(audit.space, full));
  return text;
}

}  // namespace felloe::audit
