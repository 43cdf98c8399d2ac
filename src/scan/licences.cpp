// Bundled libraries whose licence the wheel's CycloneDX SBOMs do not give.
#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/json.hpp"
#include "scan/archive.hpp"
#include "scan/json_path.hpp"

namespace felloe::scan {
namespace {

constexpr unsigned deepest = 16;

bool names_a_licence(const Json& choice) {
  for (const std::string& text :
       {text_at(choice, {"expression"}), text_at(choice, {"license", "id"}),
        text_at(choice, {"license", "name"})}) {
    if (!has({"", "noassertion", "unknown", "none"}, to_lower(text))) return true;
  }
  return false;
}

struct Component {
  std::string name;
  std::string member;  // where the SBOM says, else the SBOM itself
  bool licensed = false;
};

void collect(const Json& parent, const Archive& archive, const std::string& sbom,
             std::vector<Component>& out, unsigned depth = 0) {
  for (const Json& entry : list_at(parent, {"components"})) {
    // Some tools list the wheel itself, and the tools that built it.
    const bool is_wheel = contains(text_at(entry, {"purl"}), "file_name=");
    if (is_wheel || text_at(entry, {"scope"}) == "excluded") continue;
    Component component{text_at(entry, {"name"}), sbom};
    const Json& licences = list_at(entry, {"licenses"});
    component.licensed = std::any_of(licences.begin(), licences.end(), names_a_licence);
    for (const Json& place : list_at(entry, {"evidence", "occurrences"})) {
      const std::string location = text_at(place, {"location"});
      if (component.member == sbom && archive.find(location) != nullptr)
        component.member = location;
    }
    out.push_back(component);
    if (!component.licensed && depth < deepest) collect(entry, archive, sbom, out, depth + 1);
  }
}

}  // namespace

void check_licences(const Archive& archive, std::vector<Finding>& findings) {
  std::vector<Component> components;
  bool has_sbom = false;
  for (const std::string& sbom : archive.sboms()) {
    const std::string text = archive.text(sbom).value_or("");
    if (!sbom.ends_with(".json") || !contains(text, "\"CycloneDX\"")) continue;
    try {
      collect(parse_json(text, "it"), archive, sbom, components);
      has_sbom = true;
    } catch (const Error&) {
      FindingCollector(findings, sbom).add("FE4001", "the SBOM is not valid JSON");
    }
  }
  std::set<std::string> licensed;
  for (const Component& component : components) {
    if (component.licensed) licensed.insert(component.name);
  }
  for (const Component& component : components) {
    const bool placed = !component.member.starts_with(archive.dist_info);
    if (component.licensed || (!placed && licensed.contains(component.name))) continue;
    FindingCollector(findings, component.member)
        .add("FE4001", fmt::format("the SBOM gives no licence for {}", component.name),
             placed ? "" : component.name);
  }
  if (has_sbom) return;
  for (const zip::Entry& entry : archive.entries) {
    if (!glob_match_any({"*.libs/*.so*", "*.libs/*.dll"}, entry.name)) continue;
    FindingCollector(findings, entry.name)
        .add("FE4001", "it is bundled, and the wheel has no CycloneDX SBOM")
        .level = Level::note;
  }
}

}  // namespace felloe::scan
