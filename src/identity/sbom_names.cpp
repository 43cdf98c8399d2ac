#include "identity/sbom_names.hpp"

#include "base/error.hpp"
#include "base/json.hpp"

namespace felloe::identity {
namespace {

constexpr std::string_view purl_start = "pkg:pypi/";
constexpr std::uint64_t largest_sbom = 16'000'000;
constexpr unsigned max_depth = 32;

class Renamer {
 public:
  Renamer(const wheel::Wheel& wheel, const wheel::WheelName& old_name)
      : old_(wheel::normalize_name(old_name.distribution)),
        name_(wheel.metadata().get("Name").value()),
        file_(wheel.name()) {}

  // Whether anything changed. References are package URLs too, so every string is looked at.
  bool visit(Json& value, unsigned depth = 0) const {
    if (value.is_string()) return rename_purl(value);
    if (depth > max_depth) fail("it is nested too deeply");
    if (value.contains("purl") && value["purl"].is_string() && is_own(value["purl"].text())) {
      value["name"] = name_;
      value["version"] = file_.version;
    }
    bool changed = false;
    if (value.is_array()) {
      for (Json& child : value.elements()) changed |= visit(child, depth + 1);
    } else if (value.is_object()) {
      for (auto& [name, child] : value.items()) changed |= visit(child, depth + 1);
    }
    return changed;
  }

 private:
  bool is_own(const std::string& purl) const {
    if (!purl.starts_with(purl_start)) return false;
    const auto halves = split_once(std::string_view(purl).substr(purl_start.size()), "@");
    return halves && wheel::normalize_name(halves->first) == old_;
  }

  bool rename_purl(Json& value) const {
    const std::string purl = value.text();
    if (!is_own(purl)) return false;
    std::string renamed =
        fmt::format("{}{}@{}", purl_start, wheel::normalize_name(name_), file_.version);
    if (contains(purl, "?file_name=")) renamed += "?file_name=" + file_.file_name();
    value = replace_all(renamed, "+", "%2B") + purl.substr(std::min(purl.find('#'), purl.size()));
    return true;
  }

  std::string old_;
  std::string name_;
  wheel::WheelName file_;
};

}  // namespace

void rename_in_sboms(wheel::Wheel& wheel, const wheel::WheelName& old_name) {
  const Renamer renamer(wheel, old_name);
  const std::string folder = wheel.dist_info() + "/sboms/";
  for (const wheel::Member& member : wheel.members()) {
    if (!member.name.starts_with(folder) || !member.name.ends_with(".json")) continue;
    if (member.size > largest_sbom) continue;
    const std::string_view text = wheel.content(member.name).text();
    if (!contains(text, "\"CycloneDX\"")) continue;
    Json sbom = parse_json(text, member.name);
    if (within(member.name, [&] { return renamer.visit(sbom); })) {
      wheel.replace(member.name, ByteView(pretty_json(sbom)));
    }
  }
}

}  // namespace felloe::identity
