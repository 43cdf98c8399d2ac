#include <algorithm>
#include <set>

#include "base/file.hpp"
#include "base/json.hpp"
#include "sbom/packages.hpp"

namespace felloe::sbom {
namespace {

std::string text_of(const Json& record, const char* key) {
  const Json* found = record.find(key);
  return found != nullptr && found->is_string() ? found->get<std::string>() : "";
}

std::set<fs::path> records_of(const fs::path& prefix) {
  std::set<fs::path> records;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(prefix / "conda-meta", absent)) {
    if (entry.path().extension() == ".json") records.insert(entry.path());
  }
  return records;
}

// Only the channel's name is kept, since its URL differs between mirrors and may hold a token.
std::string channel_name(const Json& record) {
  Strings steps = split(text_of(record, "channel"), "/");
  while (!steps.empty() && (steps.back().empty() || steps.back() == text_of(record, "subdir"))) {
    steps.pop_back();
  }
  if (steps.size() > 2 && steps[steps.size() - 2] == "label") steps.resize(steps.size() - 2);
  const bool token = steps.size() > 1 && steps[steps.size() - 2] == "t";
  if (steps.empty() || token || steps.back().find_first_of(".:@?<") != std::string::npos) return {};
  return steps.back();
}

Package package_of(const Json& record) {
  Package package{text_of(record, "name"), text_of(record, "version"), text_of(record, "license"),
                  "conda"};
  package.supplier = channel_name(record);
  package.purl =
      fmt::format("pkg:conda/{}@{}?build={}{}&subdir={}", purl_escape(package.name),
                  purl_escape(package.version), purl_escape(text_of(record, "build")),
                  package.supplier.empty() ? "" : "&channel=" + purl_escape(package.supplier),
                  purl_escape(text_of(record, "subdir")));
  return package;
}

void add_texts(Package& package, const fs::path& folder) {
  std::set<fs::path> files;
  std::error_code absent;
  for (const auto& entry : fs::recursive_directory_iterator(folder, absent)) {
    if (entry.is_regular_file()) files.insert(entry.path());
  }
  for (const fs::path& file : files) {
    package.texts.push_back({file.lexically_relative(folder), read_file(file)});
  }
}

// The texts stay in the package cache; a few packages install theirs instead.
void add_licence_texts(Package& package, const Json& record, const fs::path& prefix) {
  std::string unpacked = text_of(record, "extracted_package_dir");
  if (unpacked.empty() && record.contains("link")) unpacked = text_of(record.at("link"), "source");
  if (!unpacked.empty()) {
    add_texts(package, fs::path(unpacked) / "info/licenses");
    const fs::path old = fs::path(unpacked) / "info/LICENSE.txt";
    if (fs::is_regular_file(old)) package.texts.push_back({"LICENSE.txt", read_file(old)});
  }
  for (const Json& file : record.at("files")) {
    const std::string path = file.is_string() ? file.get<std::string>() : "";
    if (path.starts_with("share/licenses/") && fs::is_regular_file(prefix / path)) {
      package.texts.push_back({fs::path(path).filename(), read_file(prefix / path)});
    }
  }
}

}  // namespace

std::optional<Package> conda_owner(const fs::path& file) {
  for (fs::path prefix = file.parent_path(); prefix.has_relative_path();
       prefix = prefix.parent_path()) {
    const std::string inside = file.lexically_relative(prefix);
    for (const fs::path& path : records_of(prefix)) {
      const std::string text = read_file(path);
      if (!contains(text, '"' + inside + '"')) continue;
      const Json record = parse_json(text, path.string());
      if (!record.contains("files") || std::ranges::count(record.at("files"), Json(inside)) == 0) {
        continue;
      }
      Package package = package_of(record);
      add_licence_texts(package, record, prefix);
      return package;
    }
  }
  return std::nullopt;
}

std::vector<Package> conda_packages(const fs::path& prefix, const Strings& names) {
  std::vector<Package> packages;
  for (const fs::path& path : records_of(prefix)) {
    Strings parts = split(path.stem().string(), "-");  // NAME-VERSION-BUILD
    parts.resize(std::max<std::size_t>(parts.size(), 2) - 2);
    if (glob_match_any(names, join(parts, "-"))) packages.push_back(package_of(read_json(path)));
  }
  return packages;
}

}  // namespace felloe::sbom
