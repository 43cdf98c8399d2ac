#include "sbom/sbom.hpp"

#include <algorithm>

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/json.hpp"
#include "base/parallel.hpp"
#include "sbom/libraries.hpp"
#include "sbom/packages.hpp"
#include "sbom/spdx.hpp"
#include "wheel/wheel.hpp"

namespace felloe::sbom {
namespace {

std::string sbom_member(const wheel::Wheel& wheel) {
  return wheel.dist_info() + "/sboms/felloe.cdx.json";
}

Json component(const Package& package, const std::string& type, const std::string& reference) {
  Json json{{"type", type}, {"bom-ref", reference}, {"name", package.name}};
  if (!package.version.empty()) json["version"] = package.version;
  if (!package.supplier.empty()) json["supplier"]["name"] = package.supplier;
  if (!package.purl.empty()) json["purl"] = package.purl;
  if (!package.licence.empty()) {
    const LicenceForm form = licence_form(package.licence);
    Json& licence = json["licenses"].append();
    if (form == LicenceForm::expression) {
      licence["expression"] = package.licence;
    } else {
      licence["license"][form == LicenceForm::id ? "id" : "name"] = package.licence;
    }
  }
  if (!package.url.empty()) {
    json["externalReferences"].append() = {{"type", "website"},
                                           {"url", replace_all(package.url, " ", "%20")}};
  }
  return json;
}

void add_property(Json& json, const std::string& name, const std::string& value) {
  json["properties"].push_back({{"name", "felloe:" + name}, {"value", value}});
}

void add_or_replace(wheel::Wheel& wheel, const std::string& member, std::string_view text) {
  if (wheel.find(member)) {
    wheel.replace(member, ByteView(text));
  } else {
    wheel.add(member, ByteView(text));
  }
}

// Also adds the package's licence texts to the wheel.
Json package_component(wheel::Wheel& wheel, const Package& package, const std::string& reference) {
  Json json = component(package, "library", reference);
  add_property(json, "origin", package.origin.empty() ? "unknown" : package.origin);
  // The folder's name has no dot, so that a search for *.so* does not find it.
  std::string title = package.origin + "-" + package.name;
  if (package.origin == "cargo") title += "-" + package.version;  // a binary may hold several
  const std::string folder = replace_all(purl_escape(title), ".", "_");
  std::map<std::string, std::string> written;
  for (const auto& [name, text] : package.texts) {
    std::string path = fmt::format("licenses/bundled/{}/{}", replace_all(folder, ":", "_"), name);
    while (written.contains(path) && written[path] != text) path += "_";
    if (!written.emplace(path, text).second) continue;
    add_or_replace(wheel, wheel.dist_info() + "/" + path, text);
    add_property(json, "license-file", path);
  }
  return json;
}

Json library_component(wheel::Wheel& wheel, const Library& library, const SbomOptions& options) {
  Json json = package_component(wheel, library.package, library.member);
  json["hashes"].append() = {{"alg", "SHA-256"}, {"content", library.digest.hex()}};
  json["evidence"]["occurrences"].append()["location"] = library.member;
  for (const Package& part : parts_of(library, options)) {
    Json& parts = json["components"];
    const std::string reference = fmt::format("{}#{}", library.member, parts.size() + 1);
    parts.push_back(package_component(wheel, part, reference));
  }
  return json;
}

constexpr std::string_view crate_mark = "crate:";

// A crate is linked into a binary, and so has no file of its own.
Json crate_component(wheel::Wheel& wheel, const Crate& crate) {
  const Package& package = crate.package;
  Json json = package_component(wheel, package,
                                fmt::format("{}{}@{}", crate_mark, package.name, package.version));
  json["scope"] = crate.is_linked ? "required" : "excluded";
  return json;
}

Json document(const wheel::Wheel& wheel) {
  const wheel::Metadata metadata = wheel.metadata();
  Package own{metadata.get("Name").value_or(wheel.name().distribution), wheel.name().version,
              metadata.get("License-Expression").value_or("")};
  own.purl =
      fmt::format("pkg:pypi/{}@{}", wheel::normalize_name(own.name), purl_escape(own.version));
  Json json{{"bomFormat", "CycloneDX"}, {"specVersion", "1.6"}, {"version", 1}};
  json["metadata"]["component"] = component(own, "library", own.purl);
  json["metadata"]["tools"]["components"].append() = {
      {"type", "application"}, {"name", "felloe"}, {"version", felloe_version()}};
  json["components"] = Json::array();
  json["dependencies"].append() = {{"ref", own.purl}, {"dependsOn", Json::array()}};
  return json;
}

// The SBOM that an earlier run left, or one with no components.
Json earlier_sbom(const wheel::Wheel& wheel) {
  const std::string member = sbom_member(wheel);
  if (!wheel.find(member)) return {{"components", Json::array()}};
  Json json = parse_json(wheel.content(member).text(), member);
  const auto is_valid = [](const Json& entry) {
    return entry.contains("bom-ref") && entry.at("bom-ref").is_string() && entry.contains("name") &&
           entry.at("name").is_string();
  };
  if (!json.contains("components") || !json["components"].is_array() ||
      !std::all_of(json["components"].begin(), json["components"].end(), is_valid)) {
    fail("{} is not as felloe wrote it", member);
  }
  return json;
}

void set_hash(Json& entry, const Digest& digest) {
  entry["hashes"] = Json::array({{{"alg", "SHA-256"}, {"content", digest.hex()}}});
}

void warn_of_unused_declarations(const std::vector<Library>& libraries, const SbomOptions& options,
                                 Strings& warnings) {
  for (const DeclaredLibrary& declared : options.declared) {
    const auto uses = [&](const Library& library) {
      const DeclaredLibrary* own = declaration_of(library, options);
      return own != nullptr && own->files == declared.files;
    };
    if (!declared.is_optional && std::ranges::none_of(libraries, uses))
      warnings.push_back(join(declared.files, ", ") + " is declared, but matches no library");
  }
}

// Where no tool is given, those of the earlier SBOM stay.
void add_tools(Json& json, const std::vector<Package>& toolchain, const Json& earlier) {
  std::map<std::string, const Package*> tools;
  for (const Package& tool : toolchain) tools.emplace("tool:" + tool.name, &tool);
  if (tools.empty()) {
    if (earlier.contains("formulation")) json["formulation"] = earlier.at("formulation");
    return;
  }
  Json& components = json["formulation"].append()["components"];
  for (const auto& [reference, tool] : tools)
    components.push_back(component(*tool, "application", reference));
}

}  // namespace

DeclaredLibrary parse_declared_library(std::string_view text, const fs::path& folder) {
  DeclaredLibrary declared;
  Package& package = declared.package;
  const std::map<std::string, std::string*, std::less<>> fields{
      {"name", &package.name}, {"version", &package.version}, {"license", &package.licence},
      {"url", &package.url},   {"purl", &package.purl},       {"supplier", &package.supplier}};
  const auto refuse = [&](const std::string& why) {
    return Error(fmt::format("cannot read '{}': {}", text, why),
                 "write files=GLOB;name=...;version=...;license=...;license-file=...;url=...",
                 ExitCode::usage);
  };
  for (const std::string& part : split(text, ";")) {
    const auto pair = split_once(part, "=");
    if (!pair) throw refuse(fmt::format("'{}' has no value", part));
    const std::string_view key = trim(pair->first);
    const std::string value(trim(pair->second));
    if (key == "files") {
      declared.files.push_back(value);
    } else if (key == "license-file") {
      declared.licence_files.push_back(folder / value);
    } else if (const auto field = fields.find(key); field != fields.end()) {
      *field->second = value;
    } else {
      throw refuse(fmt::format("there is no key '{}'", key));
    }
  }
  if (declared.files.empty()) throw refuse("it names no files");
  return declared;
}

SbomResult add_sbom(wheel::Wheel& wheel, const SbomOptions& options) {
  std::vector<Library> libraries = find_libraries(wheel, options);
  parallel_for(libraries.size(),
               [&](std::size_t i) { libraries[i].package = package_of(libraries[i], options); });
  const auto attributed = [](const Library& library) { return !library.package.origin.empty(); };
  if (options.only_if_attributed && std::ranges::none_of(libraries, attributed) &&
      !wheel.find(sbom_member(wheel))) {
    return {};
  }
  parallel_for(libraries.size(),
               [&](std::size_t i) { libraries[i].digest = wheel.digest(libraries[i].member); });

  SbomResult result{sbom_member(wheel)};
  const Json earlier = earlier_sbom(wheel);
  std::map<std::string, Json> components;
  for (Json entry : earlier.at("components")) {
    const std::string member = entry["bom-ref"].text();
    if (wheel.find(member)) {
      set_hash(entry, wheel.digest(member));
    } else if (!member.starts_with(crate_mark)) {
      continue;
    }
    components[member] = std::move(entry);
  }
  for (const Crate& crate : options.crates) {
    const Json entry = crate_component(wheel, crate);
    components[entry.at("bom-ref").text()] = entry;
  }
  for (Library& library : libraries) {
    Package& package = library.package;
    // The machine that bundled a library knew best where it came from.
    const auto known = components.find(library.member);
    if (known != components.end() && package.origin != "declared" &&
        (known->second.contains("purl") || known->second.contains("licenses"))) {
      continue;
    }
    components[library.member] = library_component(wheel, library, options);
    if (package.licence.empty()) {
      result.warnings.push_back(
          fmt::format("the licence of {} is unknown; declare it", library.member));
    } else if (package.texts.empty()) {
      result.warnings.push_back(fmt::format("found no licence text for {}", library.member));
    }
    package.texts.clear();
    result.libraries.push_back({library.member, std::move(package)});
  }
  warn_of_unused_declarations(libraries, options, result.warnings);

  Json json = document(wheel);
  for (const auto& [member, entry] : components) {
    json["components"].push_back(entry);
    if (entry.value("scope", "") == "excluded") continue;
    json["dependencies"].elements().front()["dependsOn"].push_back(member);
  }
  add_tools(json, options.toolchain, earlier);
  add_or_replace(wheel, result.member, pretty_json(json));
  return result;
}

void refresh_sbom(wheel::Wheel& wheel) {
  if (!wheel.find(sbom_member(wheel))) return;
  Json json = earlier_sbom(wheel);
  for (Json& entry : json["components"].elements()) {
    const std::string member = entry["bom-ref"].text();
    if (wheel.find(member)) set_hash(entry, wheel.digest(member));
  }
  add_or_replace(wheel, sbom_member(wheel), pretty_json(json));
}

std::string render(const SbomResult& result) {
  std::string text;
  for (const auto& [member, package] : result.libraries) {
    if (package.origin.empty()) continue;
    text += fmt::format("{} is {} ({}){}\n", member, trim(package.name + " " + package.version),
                        package.origin, package.licence.empty() ? "" : ": " + package.licence);
  }
  for (const std::string& warning : result.warnings) text += "warning: " + warning + "\n";
  return text;
}

}  // namespace felloe::sbom
