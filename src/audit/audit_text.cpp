#include <algorithm>

#include "audit/audit.hpp"

namespace felloe::audit {
namespace {

constexpr std::size_t brief = 3;

std::string heading(const Audit& audit) {
  if (audit.pure()) return audit.file_name + " has no Linux library or program\n";
  // The words that scripts look for in auditwheel's output.
  std::string text = fmt::format("{} is consistent with the following platform tag: \"{}\"\n",
                                 audit.file_name, audit.tag);
  if (audit.repaired_tag != audit.tag) {
    text += fmt::format("`felloe repair` can make it {}\n", audit.repaired_tag);
  }
  return text;
}

std::string blockers(const Audit& audit, bool full) {
  const std::vector<Policy>& policies = policies_for(audit.target);
  std::string text;
  for (auto first = audit.demands.begin(); first != audit.demands.end();) {
    const auto end = std::find_if(first, audit.demands.end(),
                                  [&](const Demand& demand) { return demand.rank != first->rank; });
    const std::size_t count = end - first;
    text += first->rank == no_policy ? "  no policy:\n"
                                     : fmt::format("  not {}{}:\n", policies[first->rank - 1].tag(),
                                                   first->rank > 1 ? " or older" : "");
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
      text += fmt::format("  {:<13} {} → {}{}\n", source_name(need.source), join(need.chain, " → "),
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

std::string findings(const Findings& all, bool full) {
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
    text += fmt::format("  {} [{}] {}{}{}\n", level_name(finding.level), finding.id, finding.file,
                        finding.file.empty() ? "" : " ", finding.message);
  }
  return hidden == 0 ? text : text + fmt::format("  and {} more of these kinds (see -v)\n", hidden);
}

}  // namespace

std::string render(const Audit& audit, bool full) {
  std::string text = heading(audit);
  const auto section = [&](std::string_view title, const std::string& body) {
    if (!body.empty()) text += fmt::format("\n{}\n{}", title, body);
  };
  section("Findings", findings(audit.findings, full));
  section("Older tags", blockers(audit, full));
  section("Libraries", libraries(audit));
  if (!audit.pure() && audit.target.architecture == "x86_64") {
    section("CPU level", "  " + cpu_level_name(audit.cpu_level()) + "\n");
  }
  section("GPU code", gpu_code(audit));
  section("Size", space(audit.space, full));
  return text;
}

}  // namespace felloe::audit
