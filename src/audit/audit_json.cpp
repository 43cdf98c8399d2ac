#include <algorithm>

#include "audit/audit.hpp"
#include "base/json.hpp"
#include "linkage/cpu_level.hpp"

namespace felloe::audit {
namespace {

using linkage::Demand;
using linkage::Finding;
using linkage::Level;
using linkage::no_policy;
using linkage::Source;

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

bool is_external(const Need& need) {
  return need.source == Source::outside || need.source == Source::missing ||
         need.source == Source::python;
}

bool uses(const Audit& audit, std::string_view prefix) {
  return std::ranges::any_of(audit.assessment.demands, [&](const Demand& demand) {
    return !demand.symbols.empty() && demand.symbols[0].starts_with(prefix);
  });
}

Json policy_upgrades(const Audit& audit) {
  Json upgrades = Json::object();
  const Strings& tags = audit.assessment.policy_tags;
  for (std::size_t rank = 0; rank < tags.size() && tags[rank] != audit.assessment.tag; ++rank) {
    std::set<std::string> libraries;
    std::map<std::string, std::set<std::string>> symbols;
    for (const Need& need : audit.needs) {
      if (is_external(need)) libraries.insert(need.name);
    }
    for (const Demand& demand : audit.assessment.demands) {
      if (demand.rank <= rank || !demand.version.empty() || demand.library.empty()) continue;
      if (demand.symbols.empty()) libraries.insert(demand.library);
      for (const std::string& symbol : demand.symbols) symbols[demand.library].insert(symbol);
    }
    if (!libraries.empty()) upgrades[tags[rank]]["libs_to_eliminate"] = libraries;
    if (!symbols.empty()) upgrades[tags[rank]]["blacklisted_symbols"] = symbols;
  }
  return upgrades;
}

// The keys of `auditwheel show --json`.
void add_common_keys(Json& json, const Audit& audit) {
  json["overall_tag"] = audit.assessment.tag;
  json["sym_tag"] = audit.assessment.symbols_tag;
  json["pyfpe"] = uses(audit, "PyFPE_");
  json["ucs2"] = uses(audit, "PyUnicodeUCS2_");
  json["unsupported_isa"] =
      std::ranges::any_of(audit.assessment.findings, [](const Finding& finding) {
        return finding.id == "cpu-level" && finding.level == Level::error;
      });
  json["versioned_symbols"] = audit.assessment.versions;
  json["external_libs"] = Json::object();
  for (const Need& need : audit.needs) {
    if (is_external(need)) json["external_libs"][need.name] = text_or_null(need.place);
  }
  json["policy_upgrades"] = policy_upgrades(audit);
}

Json blocker(const Demand& demand, const Strings& tags) {
  const bool never = demand.rank == no_policy;
  return {{"blocks", never ? tags.back() : tags[demand.rank - 1]},
          {"allowed_from", never ? Json() : Json(tags[demand.rank])},
          {"file", demand.chain.back()},
          {"chain", demand.chain},
          {"library", text_or_null(demand.library)},
          {"version", text_or_null(demand.version)},
          {"symbols", demand.symbols},
          {"reason", demand.reason}};
}

Json gpu_file(const GpuFile& file) {
  Json targets = Json::array();
  for (const gpu::Target& target : file.code.targets) {
    targets.push_back({{"name", target.name},
                       {"kind", gpu::kind_name(target.kind)},
                       {"bytes", target.bytes},
                       {"images", target.images}});
  }
  return {{"file", file.name},
          {"cuda", file.code.cuda ? Json(file.code.cuda->text()) : Json()},
          {"targets", targets}};
}

Json size(const Space& space) {
  Json json{{"archive", space.archive}, {"unpacked", space.unpacked}, {"kinds", Json::object()}};
  for (const auto& [kind, bytes] : space.kinds) json["kinds"][kind] = bytes;
  for (const wheel::Member& member : space.largest) {
    json["largest"].push_back(
        {{"file", member.name}, {"size", member.size}, {"compressed", member.compressed_size}});
  }
  return json;
}

}  // namespace

Json to_json(const Audit& audit) {
  Json json{{"version", 1}, {"wheel", audit.file_name}, {"pure", audit.pure()}};
  if (!audit.pure()) {
    add_common_keys(json, audit);
    json["repaired_tag"] = audit.assessment.repaired_tag;
    json["architecture"] = linkage::format_for(audit.target.os).machine_name(audit.target);
    json["libc"] = audit.assessment.libc;
    const auto level = audit.assessment.cpu_level;
    json["cpu_level"] = level ? Json(linkage::cpu_level_name(*level)) : Json();
  }
  for (const char* list : {"findings", "blockers", "libraries", "binaries", "gpu"}) {
    json[list] = Json::array();
  }
  for (const Finding& finding : audit.assessment.findings) {
    json["findings"].push_back({{"id", finding.id},
                                {"level", finding.level},
                                {"file", text_or_null(finding.file)},
                                {"message", finding.message},
                                {"symbols", finding.symbols}});
  }
  for (const Demand& demand : audit.assessment.demands) {
    json["blockers"].push_back(blocker(demand, audit.assessment.policy_tags));
  }
  for (const Need& need : audit.needs) {
    json["libraries"].push_back({{"name", need.name},
                                 {"source", need.source},
                                 {"place", text_or_null(need.place)},
                                 {"chain", need.chain}});
  }
  for (const BinaryFacts& binary : audit.binaries) {
    json["binaries"].push_back({{"file", binary.name},
                                {"size", binary.size},
                                {"needed", binary.needed},
                                {"search_path", binary.search_path},
                                {"string_abi", binary.string_abi},
                                {"executable_stack", binary.executable_stack}});
  }
  for (const GpuFile& file : audit.gpu) json["gpu"].push_back(gpu_file(file));
  json["size"] = size(audit.space);
  return json;
}

}  // namespace felloe::audit
