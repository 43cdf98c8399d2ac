// The package managers of Linux distributions. The text databases of dpkg and apk are read
// directly, which is quicker than their programs and works on any sysroot.
#include <algorithm>
#include <cctype>
#include <set>

#include "base/encoding.hpp"
#include "base/file.hpp"
#include "base/process.hpp"
#include "sbom/packages.hpp"
#include "sbom/spdx.hpp"

namespace felloe::sbom {
namespace {

std::string read_if_there(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent) ? read_file(path) : "";
}

std::string distribution_id(const fs::path& root) {
  for (const char* path : {"usr/lib/os-release", "etc/os-release"}) {
    for (const std::string& line : split_lines(read_if_there(root / path))) {
      if (line.starts_with("ID=")) return replace_all(line.substr(3), "\"", "");
    }
  }
  return "unknown";
}

Package package_of(const fs::path& root, Package package, const std::string& architecture) {
  package.supplier = distribution_id(root);
  package.purl = fmt::format("pkg:{}/{}/{}@{}?arch={}", package.origin,
                             purl_escape(package.supplier), purl_escape(package.name),
                             purl_escape(package.version), purl_escape(architecture));
  return package;
}

// The first line of a field in a paragraph of Debian's control format.
std::string field(const std::string& stanza, const std::string& key) {
  for (const std::string& line : split_lines(stanza)) {
    if (line.starts_with(key + ":")) return std::string(trim(line.substr(key.size() + 1)));
  }
  return {};
}

void add_debian_licence(Package& package, const fs::path& root) {
  const std::string text = read_if_there(root / "usr/share/doc" / package.name / "copyright");
  if (text.empty()) return;
  package.texts.push_back({"copyright", text});
  constexpr std::string_view common = "usr/share/common-licenses/";
  std::set<std::string> cited;
  for (std::size_t at = text.find(common); at != text.npos; at = text.find(common, at + 1)) {
    const std::size_t start = at + common.size();
    std::string name = text.substr(start, text.find_first_of(" \t\n'\"`,;)>/", start) - start);
    while (name.ends_with('.')) name.pop_back();
    std::string whole = read_if_there(root / common / name);
    if (!whole.empty() && cited.insert(name).second)
      package.texts.push_back({name, std::move(whole)});
  }
  package.licence = "See the package's copyright file";
  const bool is_machine_readable = text.starts_with("Format");
  if (!is_machine_readable) return;
  for (const std::string& part : split(text, "\n\n")) {
    if (has(split_words(field(part, "Files")), "*") && !field(part, "License").empty()) {
      package.licence = spdx_from_debian(field(part, "License"));
      return;
    }
  }
}

std::optional<Package> dpkg_owner(const Strings& paths, const fs::path& root) {
  std::set<std::string> owners;  // "NAME" or "NAME:ARCHITECTURE"
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(root / "var/lib/dpkg/info", absent)) {
    if (entry.path().extension() != ".list") continue;
    const std::string files = read_file(entry.path());
    for (const std::string& path : paths) {
      if (contains(files, "\n" + path + "\n")) owners.insert(entry.path().stem());
    }
  }
  if (owners.empty()) return std::nullopt;
  const Strings owner = split(*owners.begin(), ":");
  for (const std::string& part : split(read_if_there(root / "var/lib/dpkg/status"), "\n\n")) {
    if (!part.starts_with("Package: " + owner[0] + "\n")) continue;
    const std::string architecture = field(part, "Architecture");
    if (owner.size() > 1 && architecture != owner[1]) continue;
    Package package{owner[0], field(part, "Version"), "", "deb"};
    package.url = field(part, "Homepage");
    add_debian_licence(package, root);
    return package_of(root, std::move(package), architecture);
  }
  return std::nullopt;
}

std::optional<Package> apk_owner(const Strings& paths, const fs::path& root) {
  for (const std::string& part : split(read_if_there(root / "lib/apk/db/installed"), "\n\n")) {
    std::map<char, std::string> fields;
    bool owns = false;
    for (const std::string& line : split_lines(part)) {
      if (line.size() < 2) continue;
      fields[line[0]] = line.substr(2);
      owns |= line[0] == 'R' && has(paths, "/" + fields['F'] + "/" + fields['R']);
    }
    if (owns) {
      return package_of(root, {fields['P'], fields['V'], fields['L'], "apk", "", fields['U']},
                        fields['A']);
    }
  }
  return std::nullopt;
}

std::optional<Package> rpm_owner(const Strings& paths, const fs::path& root) {
  const auto program = find_program("rpm");
  if (!program) return std::nullopt;
  // Asked about a database that is not there, rpm makes one.
  const Strings folders{"usr/lib/sysimage/rpm", "var/lib/rpm"};
  const auto database = std::ranges::find_if(folders, [&](const std::string& folder) {
    std::error_code absent;
    return !fs::is_empty(root / folder, absent) && !absent;
  });
  if (database == folders.end()) return std::nullopt;
  const std::string format =
      "%{NAME}\\n%{VERSION}-%{RELEASE}\\n%{ARCH}\\n%{LICENSE}\\n%|URL?{%{URL}}|\\n"
      "[%{FILEFLAGS:fflags} %{FILENAMES}\\n]";
  for (const std::string& path : paths) {
    const auto [exit, output, diagnostics] =
        run_captured({{*program, "--dbpath", root / *database, "--query", "--queryformat", format,
                       "--file", path}});
    const Strings lines = split_lines(output);
    if (!exit.ok() || lines.size() < 5) continue;
    Package package{lines[0], lines[1], lines[3], "rpm", "", lines[4]};
    for (std::size_t i = 5; i < lines.size(); ++i) {
      const auto entry = split_once(lines[i], " /");
      if (!entry) continue;
      const fs::path file = root / entry->second;
      const bool named = contains(entry->first, "d") &&
                         glob_match_any({"COPYING*", "LICEN[CS]E*"}, file.filename().string());
      std::string text = named || contains(entry->first, "l") ? read_if_there(file) : "";
      if (!text.empty()) package.texts.push_back({file.filename(), std::move(text)});
    }
    return package_of(root, std::move(package), lines[2]);
  }
  return std::nullopt;
}

}  // namespace

std::string purl_escape(std::string_view text) {
  return percent_encoded(text, ":");
}

std::optional<Package> system_owner(const fs::path& file, const fs::path& sysroot) {
  const fs::path root = fs::canonical(sysroot);
  if (!is_inside(file, root)) return std::nullopt;
  const std::string path = "/" / file.lexically_relative(root);
  if (!glob_match_any({"/usr/*", "/lib*/*", "/opt/*"}, path)) return std::nullopt;
  // A package may name /lib where that is a link to /usr/lib.
  Strings paths{path};
  std::error_code absent;
  if (path.starts_with("/usr/") && fs::equivalent(file, root / path.substr(5), absent)) {
    paths.push_back(path.substr(4));
  }
  for (const auto& owner : {dpkg_owner, apk_owner, rpm_owner}) {
    if (auto package = owner(paths, root)) return package;
  }
  return std::nullopt;
}

}  // namespace felloe::sbom
