// What PyPI and installers ask of METADATA and entry_points.txt.
#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "scan/archive.hpp"
#include "scan/characters.hpp"
#include "wheel/metadata.hpp"
#include "wheel/name.hpp"
#include "wheel/requirement.hpp"
#include "wheel/version.hpp"

namespace felloe::scan {
namespace {

using wheel::Metadata;

std::size_t characters(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
}

class Fields {
 public:
  Fields(const Metadata& metadata, FindingCollector& collector)
      : metadata_(metadata), collector_(collector) {}

  void refuse(const std::string& message) { collector_.add("FE3005", message, message); }

  void check_version() {
    static const Strings known = split_words("1.0 1.1 1.2 2.1 2.2 2.3 2.4 2.5");
    const std::string version = metadata_.get("Metadata-Version").value_or("");
    if (!has(known, version))
      return refuse(fmt::format("Metadata-Version '{}' is unknown", version));
    // License-File is left out: setuptools wrote it early for years, and PyPI passes over it then.
    for (const auto& [key, since] : {std::pair("Requires-Dist", "1.2"),
                                     {"Requires-Python", "1.2"},
                                     {"Provides-Extra", "2.1"},
                                     {"Dynamic", "2.2"},
                                     {"License-Expression", "2.4"},
                                     {"Import-Name", "2.5"}}) {
      if (version < since && metadata_.get(key))
        refuse(fmt::format("{} needs Metadata-Version {}", key, since));
    }
  }

  void check_single_fields() {
    for (const std::string& key : split_words(
             "Metadata-Version Name Version Summary Description-Content-Type Requires-Python "
             "License License-Expression Home-page Author Author-email Keywords")) {
      if (metadata_.get_all(key).size() > 1) refuse(key + " comes more than once");
    }
    if (characters(metadata_.get("Summary").value_or("")) > 512)
      refuse("Summary has over 512 characters");
    if (metadata_.get("License") && metadata_.get("License-Expression")) {
      refuse("License and License-Expression exclude each other");
    }
    if (const auto type = metadata_.get("Description-Content-Type")) {
      const std::string kind = to_lower(trim(type->substr(0, type->find(';'))));
      if (!has({"text/plain", "text/x-rst", "text/markdown"}, kind)) {
        refuse(fmt::format("Description-Content-Type '{}' is unknown", kind));
      }
    }
  }

  void check_lists() {
    for (const std::string& classifier : metadata_.get_all("Classifier")) {
      if (classifier.starts_with("Private ::"))
        refuse(fmt::format("it is classed as '{}'", classifier));
    }
    for (const std::string& extra : metadata_.get_all("Provides-Extra")) {
      if (!wheel::is_valid_name(extra))
        refuse(fmt::format("'{}' is not the name of an extra", extra));
    }
    for (const std::string& link : metadata_.get_all("Project-URL")) {
      const auto halves = split_once(link, ",");
      if (!halves || characters(trim(halves->first)) > 32 ||
          !glob_match("http*://?*", trim(halves->second))) {
        refuse(fmt::format(
            "Project-URL '{}' is not a label of up to 32 characters and a web address", link));
      }
    }
  }

  void check_licence_files(const Archive& archive) {
    if (metadata_.get("Metadata-Version") < "2.4") return;
    for (const std::string& file : metadata_.get_all("License-File")) {
      if (archive.find(fmt::format("{}/licenses/{}", archive.dist_info, file)) == nullptr) {
        refuse(fmt::format("License-File {} is not in the licenses folder", file));
      }
    }
  }

  void check_requirements() {
    for (const std::string& text : metadata_.get_all("Requires-Dist")) {
      try {
        const auto requirement = wheel::Requirement::parse(text);
        if (requirement.url.empty()) continue;
        collector_.add("FE3006", requirement.name + " is required by its address",
                       requirement.name);
      } catch (const Error& error) {
        collector_.add("FE3010", error.what(), text);
      }
    }
    try {
      wheel::SpecifierSet::parse(metadata_.get("Requires-Python").value_or(""));
    } catch (const Error& error) {
      refuse(fmt::format("Requires-Python: {}", error.what()));
    }
  }

 private:
  const Metadata& metadata_;
  FindingCollector& collector_;
};

bool is_dotted_name(std::string_view text) {
  const Strings parts = split(trim(text), ".");
  return !parts.empty() && std::ranges::all_of(parts, [](const std::string& part) {
    return !part.empty() &&
           std::ranges::all_of(part, [](char c) { return is_word(c) || (c & 0x80) != 0; });
  });
}

bool is_script_name(std::string_view name) {
  return std::ranges::all_of(
      name, [](char c) { return is_word(c) || is_one_of(c, ".-") || (c & 0x80) != 0; });
}

void check_entry_points(std::string_view text, FindingCollector& collector) {
  std::string section;
  std::set<std::string> scripts;
  for (const std::string& whole : split_lines(text)) {
    const std::string_view line = trim(whole);
    if (line.empty() || is_one_of(line[0], "#;")) continue;
    if (line.starts_with('[') && line.ends_with(']')) {
      section = line.substr(1, line.size() - 2);
      continue;
    }
    const auto halves = split_once(line, "=");
    bool sound = halves && !section.empty() && !trim(halves->first).empty();
    if (sound && (section == "console_scripts" || section == "gui_scripts")) {
      const auto target = split_once(halves->second.substr(0, halves->second.find('[')), ":");
      sound = target && is_dotted_name(target->first) && is_dotted_name(target->second) &&
              is_script_name(trim(halves->first));
      if (!scripts.insert(fmt::format("{} {}", section, trim(halves->first))).second)
        collector.add("FE3009", fmt::format("the script {} comes twice", trim(halves->first)),
                      whole);
    }
    if (!sound)
      collector.add("FE3009", fmt::format("'{}' is not a valid entry point", line), whole);
  }
}

}  // namespace

void check_metadata(const Archive& archive, std::vector<Finding>& findings) {
  const std::string path = archive.dist_info + "/METADATA";
  if (const auto text = archive.text(path)) {
    const Metadata metadata = Metadata::parse(*text);
    FindingCollector collector(findings, path);
    Fields fields(metadata, collector);
    fields.check_version();
    fields.check_single_fields();
    fields.check_lists();
    fields.check_licence_files(archive);
    fields.check_requirements();
  }
  const std::string entry_points = archive.dist_info + "/entry_points.txt";
  FindingCollector collector(findings, entry_points);
  check_entry_points(archive.text(entry_points).value_or(""), collector);
}

}  // namespace felloe::scan
