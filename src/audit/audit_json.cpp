#include <algorithm>

#include "audit/audit.hpp"
#include "base/json.hpp"

namespace felloe::audit {
namespace {

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

bool is_external(const Need& need) {
  return need.source == Source::outside || need.source == Source::missing ||
         need.source == Source::python;
}

bool uses(const Audit& audit, std::string_view prefix) {
  return std::ranges::any_of(audit.demands, [&](const Demand& demand) {
    return !demand.symbols.empty() && demand.symbols[0].starts_with(prefix);
  });
}

Json policy_upgrades(const Audit& audit) {
  Json upgrades = Json::object();
  for (const Policy& policy : policies_for(audit.target)) {
    if (policy.tag() == audit.tag) break;
    std::set<std::string> libraries;
    std::map<std::string, std::set<std::string>> symbols;
    for (const Need& need : audit.needs) {
      if (is_external(need)) libraries.insert(need.name);
    }
    for (const Demand& demand : audit.demands) {
      if (demand.rank <= policy.rank() || !demand.version.empty() || demand.library.empty())
        continue;
      if (demand.symbols.empty()) libraries.insert(demand.library);
      for (const std::string& symbol : demand.symbols) symbols[demand.library].insert(symbol);
    }
    if (!libraries.empty()) upgrades[policy.tag()]["libs_to_eliminate"] = libraries;
    if (!symbols.empty()) upgrades[policy.tag()]["blacklisted_symbols"] = symbols;
  }
  return upgrades;
}

// The keys of `auditwheel show --json`.
void add_common_keys(Json& json, const Audit& audit) {
  json["overall_tag"] = audit.tag;
  json["sym_tag"] = audit.symbols_tag;
  json["pyfpe"] = uses(audit, "PyFPE_");
  json["ucs2"] = uses(audit, "PyUnicodeUCS2_");
  json["unsupported_isa"] = std::ranges::any_of(audit.findings, [](const Finding& finding) {
    return finding.id == "cpu-level" && finding.level == Level::error;
  });
  json["versioned_symbols"] = audit.versions;
  json["external_libs"] = Json::object();
  for (const Need& need : audit.needs) {
    if (is_external(need)) json["external_libs"][need.name] = text_or_null(need.place);
  }
  json["policy_upgrades"] = policy_upgrades(audit);
}

Json blocker(const Demand& demand, const std::vector<Policy>& policies) {
  const bool never = demand.rank == no_policy;
  return {{"blocks", policies[never ? policies.size() - 1 : demand.rank - 1].tag()},
          {"allowed_from", never ? Json() : Json(policies[demand.rank].tag())},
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
    json["repaired_tag"] = audit.repaired_tag;
    json["architecture"] = audit.target.architecture;
    json["libc"] = audit.target.libc == Libc::musl ? "musl" : "glibc";
    if (audit.tag.starts_with("win")) json["libc"] = nullptr;
    json["cpu_level"] =
        audit.target.architecture == "x86_64" ? Json(cpu_level_name(audit.cpu_level())) : Json();
  }
  for (const char* list : {"findings", "blockers", "libraries", "binaries", "gpu"}) {
    json[list] = Json::array();
  }
  for (const Finding& finding : audit.findings) {
    json["findings"].push_back({{"id", finding.id},
                                {"level", level_name(finding.level)},
                                {"file", text_or_null(finding.file)},
                                {"message", finding.message},
                                {"symbols", finding.symbols}});
  }
  for (const Demand& demand : audit.demands) {
    json["blockers"].push_back(blocker(demand, policies_for(audit.target)));
  }
  for (const Need& need : audit.needs) {
    json["libraries"].push_back({{"name", need.name},
                                 {"source", source_name(need.source)},
                                 {"place", text_or_null(need.place)},
                                 {"chain", need.chain}});
  }
  for (const BinaryFacts& binary : audit.binaries) {
    json["binaries"].push_back({{"file", binary.name},
                                {"size", binary.size},
                                {"needed", binary.needed},
                                {"search_path", binary.search_path},
                                {"string_abi", string_abi_name(binary.string_abi)},
                                {"executable_stack", binary.executable_stack}});
  }
  for (const GpuFile& file : audit.gpu) json["gpu"].push_back(gpu_file(file));
  json["size"] = size(audit.space);
  return json;
}

}  // namespace felloe::audit
